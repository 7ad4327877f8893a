"""What it takes to stand in for one of TensorFlow's functions without being noticed."""

from __future__ import annotations

import functools
import os
import sys
import weakref
from collections.abc import Callable
from typing import Any

from ..errors import WORKER_FOLDER

Hook = Callable[..., Any]


def find(module: str, path: str = "") -> Any:
    """`tensorflow.MODULE`, or its dotted attribute. None if this version has no such thing."""
    found: Any = sys.modules.get(f"tensorflow.{module}")
    for name in filter(None, path.split(".")):
        found = getattr(found, name, None)
    return found


def wrap(owner: Any, name: str, make: Callable[[Hook], Hook]) -> None:
    """Replaces an attribute by `make(original)`."""
    original = getattr(owner, name)
    if "fn" in getattr(getattr(original, "__code__", None), "co_freevars", ()):
        # Inside TensorFlow's traceback filter, rather than around it, the hook's frame is filtered like its own.
        cell = original.__closure__[original.__code__.co_freevars.index("fn")]
        cell.cell_contents = make(cell.cell_contents)
    else:
        setattr(owner, name, functools.wraps(original)(make(original)))


def hide_frame(error: BaseException) -> None:
    """Before a bare `raise`, takes the handler's own frame out of the traceback (from Python 3.11 on)."""
    if error.__traceback__ is not None:
        error.__traceback__ = error.__traceback__.tb_next


def hide_from_tensorflow(entry_script: str) -> None:
    """Keeps our frames out of the stacks that TensorFlow filters, and of those it quotes in error messages."""
    tracebacks = find("python.util.traceback_utils")
    if hasattr(tracebacks, "_EXCLUDED_PATHS"):
        tracebacks._EXCLUDED_PATHS = (*tracebacks._EXCLUDED_PATHS, WORKER_FOLDER)

    stacks = find("python.util.tf_stack", "_source_filter_stacks")
    base = find("python.util.tf_stack", "SentinelFilter")
    if stacks is None or base is None:
        return
    folders = os.walk(WORKER_FOLDER, followlinks=True)  # In a build tree, the package is a link.
    files = frozenset(os.path.join(folder, name) for folder, _, names in folders for name in names)
    files |= {entry_script}
    base.get_filtered_filenames = lambda self: files

    def new_stack() -> list[Any]:
        bottom = base()
        bottom.update()
        return [bottom]

    stacks.default_factory = new_stack
    for stack in stacks.values():
        stack[0].update()


class Attached(dict):
    """Our notes on live objects, under their `id`. It neither hashes an object, changes it, nor keeps it alive."""

    def __init__(self) -> None:
        super().__init__()
        self._references: dict[int, weakref.ref] = {}

    def attach(self, target: Any, notes: Any) -> None:
        self._references[id(target)] = weakref.ref(target, functools.partial(self._forget, id(target)))
        self[id(target)] = notes

    def clear(self) -> None:
        self._references.clear()
        super().clear()

    def _forget(self, key: int, _: weakref.ref) -> None:
        del self[key], self._references[key]
