"""Python's side effects during a trace, in words: what it prints, and the changes that the watcher announces."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any

from ..values import PLAIN
from .describing import python_text

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class Tee:
    """Stands in for a text stream, and reports each line after it has been written."""

    def __init__(self, stream: Any, on_line: Callable[[str], None]) -> None:
        self.stream = stream
        self._on_line = on_line
        self._pending = ""

    def write(self, text: str) -> int:
        written = self.stream.write(text)
        lines, newline, self._pending = (self._pending + text).rpartition("\n")
        if newline:
            self.stream.flush()
            self._on_line(lines[:1000])
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class Changes:
    """What a statement is about to change, as it was before the statement ran."""

    def __init__(self) -> None:
        self._before: dict[str, tuple[Callable[[], Any], str | None]] = {}

    def expect(self, name: str, value: Callable[[], Any]) -> None:
        self._before.setdefault(name, (value, _plain_text(value())))

    def take(self) -> Iterator[str]:
        expected, self._before = self._before, {}
        for name, (value, before) in expected.items():
            after = _plain_text(value())
            if after != before and after is not None:
                yield f"{name}: {before or 'unset'} → {after}"


def _plain_text(value: Any) -> str | None:
    return python_text(value) if type(value) in (*PLAIN, list, dict, set, deque) else None
