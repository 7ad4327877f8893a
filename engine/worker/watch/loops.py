"""Counts how often the body of each Python loop runs in a trace. A graph loop's body runs only once."""

from __future__ import annotations

from ..source.statements import Loop
from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

    from ..source.statements import Statement

REPORTED_COPIES = 8
INSPECTED_ROUNDS = 3


class LoopCount:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.copies = 0
        self.longest = 0
        self.over_parts = False
        self.is_open = False
        self.at_header = False
        self.in_a_row = 0
        self.first_line = 0

    def count_round(self, frame: FrameType) -> None:
        self.copies += 1
        self.in_a_row += 1
        self.longest = max(self.longest, self.in_a_row)
        if self.copies <= INSPECTED_ROUNDS:
            names = frame.f_locals
            self.over_parts |= any(is_model_part(names[name]) for name in self.loop.targets if name in names)


class Loops:
    """AutoGraph moves a loop's body into a function, so a round is told by lines alone: the header, then the body."""

    def __init__(self) -> None:
        self._counts: dict[Loop, LoopCount] = {}
        self._folds: dict[ast.Call, Loop] = {}
        # The calls of `reduce` and its like that are running, each with the depth of the frame that made it.
        self._folding: list[tuple[int, LoopCount]] = []

    def arrive(self, statement: Statement, frame: FrameType, opened: list[LoopCount]) -> None:
        """`opened` holds the loops that this frame has begun and not left."""
        while opened and opened[-1].loop is not statement.loop and opened[-1].loop not in statement.loops:
            opened.pop().is_open = False
        if statement.loops:
            count = self._counts.get(statement.loops[-1])
            if count and count.at_header:
                # TensorFlow gives the header's line to code of its own in mid-round too, as for a `continue`.
                count.first_line = count.first_line or statement.line
                count.at_header = False
                if statement.line <= count.first_line:
                    count.count_round(frame)
        if statement.loop:
            self.open(statement.loop, opened).at_header = True

    def open(self, loop: Loop, opened: list[LoopCount], resumed: bool = False) -> LoopCount:
        count = self._counts.get(loop) or self._counts.setdefault(loop, LoopCount(loop))
        if not count.is_open:
            count.is_open, count.in_a_row = True, count.in_a_row if resumed else 0
            opened.append(count)
        return count

    def enter_fold(self, statement: Statement, call: ast.Call, depth: int, items: Any) -> None:
        """Its rounds are the calls of the user's function, or the items if that function is a library's."""
        loop = self._folds.get(call) or self._folds.setdefault(call, Loop(statement.file, statement.scope.name, call))
        count = self._counts.setdefault(loop, LoopCount(loop))
        count.in_a_row = 0
        if peek.sort_of(items) is peek.SEQUENCE or type(items) is range:
            count.copies = count.longest = max(count.longest, len(items))
            count.over_parts |= is_model_part(items)
        else:
            self._folding.append((depth, count))

    def count_fold(self, depth: int, frame: FrameType) -> None:
        if self._folding and self._folding[-1][0] == depth - 1:
            self._folding[-1][1].count_round(frame)
            self._folding[-1][1].over_parts |= any(map(is_model_part, _arguments_of(frame)[1:]))

    def leave_fold(self, depth: int) -> None:
        while self._folding and self._folding[-1][0] >= depth:
            self._folding.pop()

    def note_indexing(self, statement: Statement, indices: list[str], value: Any) -> None:
        """`self.layers[i]` makes the loop of `i` one over layers."""
        if is_model_part(value):
            for loop in (*statement.loops, statement.loop):
                if loop and loop in self._counts and not set(indices).isdisjoint(loop.targets):
                    self._counts[loop].over_parts = True

    def repeated(self) -> Iterator[LoopCount]:
        return (count for count in self._counts.values() if count.copies >= REPORTED_COPIES and count.longest > 1)


def _arguments_of(frame: FrameType) -> list[Any]:
    return [frame.f_locals.get(name) for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]]


def is_model_part(value: Any) -> bool:
    """Whether it is or holds a variable, a layer or a function: something that a graph loop could not range over."""
    sorts = ((peek.sort_of(leaf), leaf) for leaf in peek.leaves_of(value))
    return any(sort is peek.VARIABLE or sort is peek.OBJECT and callable(leaf) for sort, leaf in sorts)
