"""Follows the user's lines while a function is traced. It is the only user of `sys.settrace`."""

from __future__ import annotations

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .sites import Sites
    from .source.statements import Statement

    Tracer = Callable[[FrameType, str, Any], Any]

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
        """Any `__init__` begins."""


class _ThreadState(_thread._local):
    depth = 0
    tracer: Tracer | None = None
    displaced: Any = None


class LineFollower:
    def __init__(self, sites: Sites) -> None:
        self.listeners: list[LineListener] = []
        self._sites = sites
        self._library_files: set[str] = set()
        self._thread = _ThreadState()
        self.is_following = 0  # On any thread.

    def begin(self) -> None:
        """Follows this thread until the matching `end`. A debugger or coverage tool goes on getting its events."""
        thread = self._thread
        thread.depth += 1
        self.is_following += 1
        if thread.depth == 1:
            thread.displaced = sys.gettrace()
            thread.tracer = self._tracer()
            if thread.displaced:
                thread.tracer = _sharing_with(thread.displaced, thread.tracer)
            sys.settrace(thread.tracer)

    def end(self) -> bool:
        """Returns whether the lines were followed to the end: something else may have taken `sys.settrace`."""
        thread = self._thread
        thread.depth -= 1
        self.is_following -= 1
        is_ours = sys.gettrace() is thread.tracer
        if thread.depth == 0:
            if is_ours:
                sys.settrace(thread.displaced)
            thread.tracer = thread.displaced = None
        return is_ours

    def run_unfollowed(self, work: Callable[[], Any]) -> Any:
        """For long work that runs none of the user's code. Python is twice as slow while it has a tracer."""
        thread = self._thread
        if thread.tracer is None or sys.gettrace() is not thread.tracer:
            return work()
        sys.settrace(thread.displaced)
        try:
            return work()
        finally:
            sys.settrace(thread.tracer)

    def statements_at(self, frame: FrameType) -> list[Statement]:
        place = self._sites.locate(frame)
        return self._sites.outline(place[0]).lines.get(place[1], NO_STATEMENTS) if place else NO_STATEMENTS

    def _tracer(self) -> Tracer:
        library_files, enter = self._library_files, self._enter

        def tracer(frame: FrameType, event: str, argument: Any) -> Any:
            code = frame.f_code
            return enter(frame) if code.co_filename not in library_files or code.co_name == "__init__" else None

        return tracer

    def _enter(self, frame: FrameType) -> Tracer | None:
        file, name = frame.f_code.co_filename, frame.f_code.co_name
        is_followed = file not in self._library_files and (
            self._sites.is_user_file(file) or os.path.basename(file).startswith("__autograph_generated")
        )
        in_library = not is_followed and file != "<string>"  # The __init__ of a dataclass is there.
        if in_library:
            self._library_files.add(file)
        if name in ("__init__", "tf____init__"):
            for listener in self.listeners:
                listener.constructing(frame, in_library)
        if not is_followed:
            return None
        hearing = [each for each in (listener.enter(frame) for listener in self.listeners) if each]
        return self._frame_tracer(hearing) if hearing else None

    def _frame_tracer(self, hearing: list[FrameListener]) -> Tracer:
        # By returning None it stays the frame's tracer, without the cycle that returning itself would make.
        def tracer(frame: FrameType, event: str, argument: Any) -> None:
            if event == "line":
                try:
                    statements = self.statements_at(frame)
                except RecursionError:  # The script's own, which it will meet in a moment.
                    return
                for listener in hearing:
                    listener.line(frame, statements)
            elif event == "return":
                for listener in hearing:
                    listener.leave(frame)

        return tracer


def _sharing_with(theirs: Tracer, ours: Tracer) -> Tracer:
    def tracer(frame: FrameType, event: str, argument: Any) -> Any:
        mine, other = ours(frame, event, argument), theirs(frame, event, argument)
        # Called from Python, coverage.py's C tracer installs itself in its caller's place.
        if sys.gettrace() is theirs:
            sys.settrace(tracer)
        return _both(mine, other) if mine and other else mine or other

    return tracer


def _both(mine: Tracer, theirs: Tracer) -> Tracer:
    def tracer(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal theirs
        mine(frame, event, argument)
        theirs = theirs(frame, event, argument) or theirs

    return tracer
