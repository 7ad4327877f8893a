"""What it takes to stand in for a library's function without being noticed, and to put it back."""

from __future__ import annotations

import functools
import weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Hook = Callable[..., Any]

_ABSENT = object()
_undoings: list[Callable[[], Any]] = []


def on_undo(action: Callable[[], Any]) -> None:
    _undoings.append(action)


def undo_all() -> None:
    """Takes every hook away, the latest first."""
    while _undoings:
        _undoings.pop()()


def replace(owner: Any, name: str, value: Any) -> None:
    """Sets an attribute until `undo_all`."""
    before = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)
    on_undo(lambda: delattr(owner, name) if before is _ABSENT else setattr(owner, name, before))


def wrap(owner: Any, name: str, make: Callable[[Hook], Hook]) -> None:
    """Replaces an attribute by `make(original)`."""
    original = getattr(owner, name)
    if isinstance(vars(owner).get(name), staticmethod):
        replace(owner, name, staticmethod(functools.wraps(original)(make(original))))
    elif "fn" in getattr(getattr(original, "__code__", None), "co_freevars", ()):
        # Inside TensorFlow's traceback filter, rather than around it, the hook's frame is filtered like its own.
        cell = original.__closure__[original.__code__.co_freevars.index("fn")]
        on_undo(functools.partial(setattr, cell, "cell_contents", cell.cell_contents))
        cell.cell_contents = make(cell.cell_contents)
    else:
        replace(owner, name, functools.wraps(original)(make(original)))


def hide_frame(error: BaseException) -> None:
    """Before a bare `raise`, takes the handler's own frame out of the traceback (from Python 3.11 on)."""
    if error.__traceback__ is not None:
        error.__traceback__ = error.__traceback__.tb_next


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
