"""Follows the user's lines while a function is traced, and leaves the frames of libraries at their full speed."""

from __future__ import annotations

import _thread

from .monitor import Monitor
from .tracer import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from ..sites import Sites
    from ..source.statements import Statement

NO_STATEMENTS: list[Statement] = []


class FrameListener:
    """Hears of one frame of the user's code, or of what AutoGraph made of it. It must not raise."""

    def line(self, frame: FrameType, statements: list[Statement]) -> None:
        """A line is about to run. The list is the same object each time for the same line."""

    def leave(self, frame: FrameType) -> None:
        """The frame returns, yields or raises."""


class LineListener:
    def enter(self, frame: FrameType) -> FrameListener | None:
        """A frame of the user's code begins or is resumed."""
        return None

    def constructing(self, frame: FrameType, in_library: bool) -> None:
        """An `__init__` begins: one of the user's, or one with an `initial_value`, as a variable's has."""


class _Depth(_thread._local):
    value = 0


class LineFollower:
    def __init__(self, sites: Sites, clock: Callable[[], int], spent_since: Callable[[int], None]) -> None:
        self.listeners: list[LineListener] = []
        # Files and, for code that was generated into no file, ids of code objects, which `_generated` keeps.
        self.library_files: set[str | int] = set()
        self._generated: list[CodeType] = []
        self.is_following = 0  # On any thread.
        self._sites = sites
        self._clock = clock
        self._spent_since = spent_since
        self._depth = _Depth()
        self._source: Monitor | Tracer | None = None

    def begin(self) -> None:
        """Follows this thread until the matching `end`. A debugger or coverage tool goes on getting its events."""
        if self._source is None:
            self._source = Monitor(self) if Monitor.is_available() else Tracer(self)
        self._depth.value += 1
        self.is_following += 1
        if self._depth.value == 1:
            self._source.begin()

    def end(self) -> bool:
        """Returns whether the lines were followed to the end: something else may have taken `sys.settrace`."""
        assert self._source is not None
        self._depth.value -= 1
        self.is_following -= 1
        is_intact = self._source.is_intact()
        if self._depth.value == 0:
            self._source.end()
        return is_intact

    def run_unfollowed(self, work: Callable[[], Any]) -> Any:
        """For long work that runs none of the user's code."""
        if not (self._depth.value and isinstance(self._source, Tracer) and self._source.is_intact()):
            return work()
        self._source.end()
        try:
            return work()
        finally:
            self._source.begin()

    def statements_at(self, frame: FrameType) -> list[Statement]:
        place = self._sites.locate(frame)
        return self._sites.outline(place[0]).lines.get(place[1], NO_STATEMENTS) if place else NO_STATEMENTS

    # For the source of events

    def is_followed(self, frame: FrameType) -> bool:
        code = frame.f_code
        file = code.co_filename
        if self._is_librarys(code):
            return False
        if self._sites.may_be_users(file):
            return True
        # The __init__ of a dataclass has no file, but has the globals of its class.
        module_file = frame.f_globals.get("__file__")
        if file != "<string>":
            self.library_files.add(file)
        elif code.co_name != "__init__" or module_file and not self._sites.is_user_file(str(module_file)):
            self.library_files.add(id(code))
            self._generated.append(code)
        return False

    def _is_librarys(self, code: CodeType) -> bool:
        return code.co_filename in self.library_files or id(code) in self.library_files

    def constructs(self, code: CodeType) -> bool:
        is_named = code.co_name in ("__init__", "tf____init__")
        return is_named and ("initial_value" in code.co_varnames or not self._is_librarys(code))

    def enter(self, frame: FrameType) -> list[FrameListener]:
        start, code = self._clock(), frame.f_code
        is_followed = self.is_followed(frame)
        if self.constructs(code):
            for listener in self.listeners:
                listener.constructing(frame, self._is_librarys(code))
        hearing = [each for listener in self.listeners if is_followed and (each := listener.enter(frame))]
        self._spent_since(start)
        return hearing

    def line(self, frame: FrameType, hearing: list[FrameListener]) -> None:
        try:
            start = self._clock()
            statements = self.statements_at(frame)
        except RecursionError:  # The script's own, which it will meet in a moment.
            return
        for listener in hearing:
            listener.line(frame, statements)
        self._spent_since(start)

    def leave(self, frame: FrameType, hearing: list[FrameListener]) -> None:
        for listener in hearing:
            listener.leave(frame)
