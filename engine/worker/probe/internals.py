"""Reaching into TensorFlow's private modules, and staying out of its stacks."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from ..errors import WORKER_FOLDER
from ..wrapping import on_undo, replace


def find(module: str, path: str = "") -> Any:
    """`tensorflow.MODULE`, or its dotted attribute. None if this version has no such thing."""
    found: Any = sys.modules.get(f"tensorflow.{module}")
    for name in filter(None, path.split(".")):
        found = getattr(found, name, None)
    return found


def hide_from_tensorflow(entry_script: str) -> None:
    """Keeps our frames out of the stacks that TensorFlow filters, and of those it quotes in error messages."""
    tracebacks = find("python.util.traceback_utils")
    if hasattr(tracebacks, "_EXCLUDED_PATHS"):
        replace(tracebacks, "_EXCLUDED_PATHS", (*tracebacks._EXCLUDED_PATHS, WORKER_FOLDER))

    stacks = find("python.util.tf_stack", "_source_filter_stacks")
    base = find("python.util.tf_stack", "SentinelFilter")
    if stacks is None or base is None:
        return
    folders = os.walk(WORKER_FOLDER, followlinks=True)  # In a build tree, the package is a link.
    files = frozenset(os.path.join(folder, name) for folder, _, names in folders for name in names)
    files |= {entry_script}
    on_undo(lambda: [stack[0].update() for stack in stacks.values()])
    replace(base, "get_filtered_filenames", lambda self: files)
    on_undo(functools.partial(setattr, stacks, "default_factory", stacks.default_factory))

    def new_stack() -> list[Any]:
        bottom = base()
        bottom.update()
        return [bottom]

    stacks.default_factory = new_stack
    for stack in stacks.values():
        stack[0].update()
