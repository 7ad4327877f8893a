"""Python's side effects during a trace: what it prints, and the outside state that a statement changes."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any

from ..values import PLAIN
from .describing import python_text

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from .source_index import Statement

MISSING = object()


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


class StateWatch:
    """What a statement may change, as it was before the statement ran."""

    def __init__(self, statement: Statement, outer_names: set[str], scope: Mapping[str, Any]) -> None:
        paths = [path for path, rebinds in statement.touched if not rebinds or path[0] in outer_names]
        self._before = {path: _state(path, scope) for path in paths}

    def __bool__(self) -> bool:
        return bool(self._before)

    def changes(self, scope: Mapping[str, Any]) -> Iterator[str]:
        for path, before in self._before.items():
            after = _state(path, scope)
            if after != before and after is not None:
                yield f"{'.'.join(path)}: {before or 'unset'} → {after}"


def _state(path: tuple[str, ...], scope: Mapping[str, Any]) -> str | None:
    value = scope.get(path[0], MISSING)
    for name in path[1:]:
        value = getattr(value, "__dict__", {}).get(name, MISSING)
    return python_text(value) if type(value) in (*PLAIN, list, dict, set, deque) else None
