"""Follows the user's lines through one trace, and hands what each statement does to those that keep count."""

from __future__ import annotations

import os
import sys

from .effects import Effects
from .loops import Loops
from .peek import UNKNOWN
from .places import Places
from .reads import Reads
from .statements import spell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording
    from ..sites import Sites
    from .loops import LoopCount
    from .outline import Outlines
    from .places import Reach
    from .reads import Read
    from .statements import Statement, Use

    Tracer = Callable[[FrameType, str, Any], Any]

# A statement in a long loop, or in a class with many instances, is looked into this often.
MAX_VISITS = 32
COMPREHENSION_FRAMES = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
COMPREHENSIONS_ARE_INLINED = sys.version_info >= (3, 12)


class Follower:
    def __init__(self, recording: Recording, trace: Trace, outlines: Outlines, library_files: set[str]) -> None:
        self.places = Places(recording.sites.is_user_file, trace.arguments.values())
        self.reads = Reads(self.places)
        self.loops = Loops()
        self.outer_tracer: Tracer | None = None
        self._effects = Effects(self.places, recording.sites, _calling_frame(recording.sites))
        self._recording = recording
        self._trace = trace
        self._outlines = outlines
        self._library_files = library_files
        self._visits: dict[Statement, int] = {}
        self._last_of_body: Statement | None = None
        self._displaced: Any = None
        self._faulted = False
        self._variable_site = 0
        self.places.meet_function(trace.body)

    def start(self, outer: Follower | None) -> None:
        # A debugger, a coverage tool or our own stepping goes on getting its events.
        self._displaced = sys.gettrace()
        self.outer_tracer = outer.outer_tracer if outer and self._displaced is outer._tracer else self._displaced
        library_files, enter = self._library_files, self._enter

        def tracer(frame: FrameType, event: str, argument: Any) -> Any:
            code = frame.f_code
            return enter(frame) if code.co_filename not in library_files or code.co_name == "__init__" else None

        self._tracer: Tracer = _both(tracer, self.outer_tracer) if self.outer_tracer else tracer
        sys.settrace(self._tracer)

    def finish(self, failed: bool) -> list[Read]:
        """Reports what the trace did, and returns the reads to check at later calls."""
        if sys.gettrace() is self._tracer:
            sys.settrace(self._displaced)
        for statement, effect, name, in_graph_loop in self._effects.found():
            self._observe("effect", statement, effect=effect, name=name, in_graph_loop=in_graph_loop)
        for statement, name, tensor in self._effects.escapes(self._trace.graph, failed):
            self._observe("tensor_escaped", statement, name=name, tensor=tensor)
        for (statement, line, name), size in self.reads.big.items():
            self._observe("array_read", statement, line, name=name, bytes=size)
        for count in self.loops.repeated():
            self._report_loop(count)
        if self._variable_site:
            self._recording.observe("variable_created", trace=self._trace.id, site=self._variable_site)
        if failed:
            for statement, name in self._effects.changed_arguments():
                self._observe("list_changed", statement, name=name)
            if self._last_of_body:
                self._observe("last_statement", self._last_of_body)
        lasting = [] if failed else self.reads.lasting(self._effects.written, self._effects.changed)
        vars(self).clear()  # The tracer makes a cycle, and the user's objects must not wait for the collector.
        return lasting

    def _observe(self, kind: str, statement: Statement, line: int = 0, **data: Any) -> None:
        site = self._recording.sites.intern(statement.file, line or statement.line, statement.scope.name)
        self._recording.observe(kind, trace=self._trace.id, site=site, **data)

    def _report_loop(self, count: LoopCount) -> None:
        loop = count.loop
        site = self._recording.sites.intern(loop.file, loop.line, loop.function)
        data = {"keyword": loop.keyword, "end_line": loop.end_line, "over": spell(loop.over)}
        data.update(copies=count.copies, longest=count.longest, over_parts=count.over_parts)
        self._recording.observe("python_loop", self._trace.id, 0, site, **data)

    def _enter(self, frame: FrameType) -> Tracer | None:
        code = frame.f_code
        file = code.co_filename
        if file in self._library_files:
            if not self._variable_site and "initial_value" in code.co_varnames[: code.co_argcount]:
                self._variable_site = self._recording.sites.stack(frame)
            return None
        if code.co_name in ("__init__", "tf____init__") and code.co_argcount:
            self.places.meet_newborn(frame.f_locals.get(code.co_varnames[0]))
        if self._recording.sites.is_user_file(file) or os.path.basename(file).startswith("__autograph_generated"):
            return _FrameFollower(self, frame).on_event
        if file != "<string>":  # The __init__ of a dataclass is there.
            self._library_files.add(file)
            return self._enter(frame)
        return None

    def statements_at(self, frame: FrameType) -> list[Statement]:
        place = self._recording.sites.locate(frame)
        return self._outlines.of(place[0]).get(place[1], []) if place else []

    def run(self, statement: Statement, frame: FrameType) -> None:
        if self._last_of_body is None or statement.scope is self._last_of_body.scope:
            self._last_of_body = statement
        visits = self._visits[statement] = self._visits.get(statement, 0) + 1
        if visits > MAX_VISITS:
            return
        self.places.entered.add(statement.scope)
        uses = statement.uses
        for use, reach in self._reached(uses.reads, frame):
            self._read(reach, statement, use)
        for use, reach in self._reached(uses.calls, frame):
            if not self._effects.note_call(reach, use, statement, frame):
                self._read(reach, statement, use)
        for use, reach in self._reached(uses.stores, frame, stop_short=True):
            self._effects.note_store(reach, use, statement, frame)

    def _reached(self, uses: list[Use], frame: FrameType, stop_short: bool = False) -> Iterator[tuple[Use, Reach]]:
        for use in uses:
            values = ((self.places.plain_value(path, frame), truth) for path, truth in use.conditions)
            if all(value is UNKNOWN or bool(value) is truth for value, truth in values):
                reach = self.places.follow(use.path, frame, stop_short)
                if reach:
                    yield use, reach

    def _read(self, reach: Reach, statement: Statement, use: Use) -> None:
        self._effects.note_read(reach, statement)
        self.reads.add(reach, statement, use.path.line)
        if reach.indices:
            self.loops.note_indexing(statement, reach.indices, reach.value)

    def fault(self, error: Exception, frame: FrameType) -> None:
        """An odd value must cost no more than the facts of its own line."""
        if not self._faulted and not isinstance(error, RecursionError):
            self._faulted = True
            file, line, _ = self._recording.sites.locate(frame) or ("", 0, "")
            self._recording.notice(f"Line {line} of {file} could not be checked for findings ({error!r}).")


class _FrameFollower:
    def __init__(self, follower: Follower, frame: FrameType) -> None:
        self._follower = follower
        self._name = frame.f_code.co_name
        self._last: list[Statement] = []
        self._instruction = frame.f_lasti
        self._line = 0
        self._bound_at_entry = set(frame.f_locals) if self._name == "<genexpr>" else set()
        self._opened: list[LoopCount] = []

    def on_event(self, frame: FrameType, event: str, argument: Any) -> Tracer | None:
        if not vars(self._follower):
            return None  # A generator that outlived the trace.
        try:
            if event == "line":
                self._on_line(frame)
            elif event == "return":
                for count in self._opened:
                    count.is_open = False
        except Exception as error:
            self._follower.fault(error, frame)
        return self.on_event

    def _on_line(self, frame: FrameType) -> None:
        follower = self._follower
        # Python reports the same line twice running only after a jump back.
        jumped_back = frame.f_lasti <= self._instruction or frame.f_lineno == self._line
        self._instruction, self._line = frame.f_lasti, frame.f_lineno
        statements = follower.statements_at(frame)
        if self._name == "<lambda>":
            for inner in _inner_of(statements):
                if not inner.loop and all(name in frame.f_locals for name in inner.scope.parameters):
                    follower.run(inner, frame)
        elif self._name in COMPREHENSION_FRAMES:
            self._in_comprehension(statements, frame, jumped_back)
        elif (
            COMPREHENSIONS_ARE_INLINED
            and statements is self._last
            and any(inner.loop for inner in _inner_of(statements))
        ):
            self._in_comprehension(statements, frame, jumped_back)
        elif statements is not self._last or jumped_back:
            self._last = statements
            for statement in statements:
                if statement.scope.is_function:
                    follower.loops.arrive(statement, frame, self._opened)
                    follower.run(statement, frame)

    def _in_comprehension(self, statements: list[Statement], frame: FrameType, jumped_back: bool) -> None:
        names = frame.f_code.co_varnames + frame.f_code.co_cellvars
        for inner in _inner_of(statements):
            if inner.loop and all(name in names for name in inner.loop.targets):
                # A generator expression comes back as a new call for each item.
                resumed = not self._bound_at_entry.isdisjoint(inner.loop.targets)
                count = self._follower.loops.open(inner.loop, self._opened, resumed)
                if jumped_back or resumed:
                    count.count_round(frame)
                self._follower.run(inner, frame)
        self._bound_at_entry.clear()


def _inner_of(statements: list[Statement]) -> Iterator[Statement]:
    return (inner for statement in statements for inner in statement.uses.inner)


def _calling_frame(sites: Sites) -> FrameType | None:
    """The user's frame that set the trace off."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and not sites.locate(frame):
        frame = frame.f_back
    return frame


def _both(first: Tracer | None, second: Tracer | None) -> Tracer:
    def tracer(frame: FrameType, event: str, argument: Any) -> Any:
        mine = first(frame, event, argument) if first else None
        theirs = second(frame, event, argument) if second else None
        return _both(mine, theirs) if mine and theirs else mine or theirs

    return tracer
