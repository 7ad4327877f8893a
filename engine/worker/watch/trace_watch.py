"""Hands what each statement of one trace does to those that keep count, and reports their facts at its end."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import types

from ..follower import FrameListener
from ..source.statements import spell
from .effects import Effects
from .loops import Loops
from .paths import PathResolver
from .peek import UNKNOWN
from .reads import Reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording
    from ..sites import Sites
    from ..source.statements import Statement, Use
    from .loops import LoopCount
    from .paths import Lookup
    from .reads import Read

# A statement in a long loop, or in a class with many instances, is looked into this often.
MAX_VISITS = 32
COMPREHENSION_FRAMES = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
COMPREHENSIONS_ARE_INLINED = sys.version_info >= (3, 12)
KNOWN_FUNCTIONS = {id(each): each.__name__ for each in (os.getenv, functools.reduce, itertools.accumulate, map)}
FOLDS = ("reduce", "accumulate", "map")


class TraceWatch:
    def __init__(self, recording: Recording, trace: Trace, meet: Callable[[Any], None]) -> None:
        self._meet = meet
        self.depth = 0  # Of the user's frames.
        self.paths = PathResolver(recording.sites.is_user_file, trace.arguments.values())
        self.reads = Reads(self.paths)
        self.loops = Loops()
        self._effects = Effects(self.paths, recording.sites, _calling_frame(recording.sites))
        self._recording = recording
        self._trace = trace
        self._visits: dict[Statement, int] = {}
        self._max_visits = MAX_VISITS
        self._last_of_body: Statement | None = None
        self._faulted = False
        self._variable_site = 0
        self.paths.meet_function(trace.body)
        if recording.wants_changes:
            self._max_visits = sys.maxsize
            self._effects.on_change = functools.partial(recording.notify, "about_to_change")

    def finish(self, failed: bool) -> list[Read]:
        """Reports what the trace did, and returns the reads to check at later calls."""
        self._effects.settle()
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
        vars(self).clear()  # A suspended generator may hold on to this, and must not hold the user's objects.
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

    def constructing(self, frame: FrameType, in_library: bool) -> None:
        code = frame.f_code
        if not in_library and code.co_argcount:
            self.paths.meet_newborn(frame.f_locals.get(code.co_varnames[0]))
        elif not self._variable_site and "initial_value" in code.co_varnames[: code.co_argcount]:
            self._variable_site = self._recording.sites.stack(frame)

    def run(self, statement: Statement, frame: FrameType) -> None:
        if self._last_of_body is None or statement.scope is self._last_of_body.scope:
            self._last_of_body = statement
        self.loops.leave_fold(self.depth)
        visits = self._visits[statement] = self._visits.get(statement, 0) + 1
        if visits > self._max_visits:
            return
        self.paths.entered.add(statement.scope)
        self._effects.settle()
        uses = statement.uses
        for use, lookup in self._looked_up(uses.reads, frame):
            self._read(lookup, statement, use)
        for use, lookup in self._looked_up(uses.calls, frame):
            callee = _library_function(lookup)
            if callee == "getenv" and use.first_text:
                self._read(self.paths.environment_variable(use.first_text), statement, use)
            elif callee in FOLDS and use.call:
                items = self.paths.follow(use.last_argument, frame) if use.last_argument else None
                self.loops.enter_fold(statement, use.call, self.depth, items.value if items else None)
            if not self._effects.note_call(lookup, use, statement, frame):
                self._read(lookup, statement, use)
        for use, lookup in self._looked_up(uses.stores, frame, stop_short=True):
            self._effects.note_store(lookup, use, statement, frame)

    def _looked_up(self, uses: list[Use], frame: FrameType, stop_short: bool = False) -> Iterator[tuple[Use, Lookup]]:
        for use in uses:
            values = ((self.paths.plain_value(path, frame), truth) for path, truth in use.conditions)
            if all(value is UNKNOWN or bool(value) is truth for value, truth in values):
                lookup = self.paths.follow(use.path, frame, stop_short)
                if lookup:
                    yield use, lookup

    def _read(self, lookup: Lookup, statement: Statement, use: Use) -> None:
        self._effects.note_read(lookup, statement)
        self.reads.add(lookup, statement, use.path.line)
        self._meet(lookup.value)
        if lookup.indices:
            self.loops.note_indexing(statement, lookup.indices, lookup.value)

    def fault(self, error: Exception, frame: FrameType) -> None:
        """An odd value must cost no more than the facts of its own line."""
        if not self._faulted and not isinstance(error, RecursionError):
            self._faulted = True
            file, line, _ = self._recording.sites.locate(frame) or ("", 0, "")
            self._recording.not_seen(
                "traced_lines", f"Line {line} of {file} could not be checked for findings ({type(error).__name__})."
            )


class FrameWatch(FrameListener):
    def __init__(self, watch: TraceWatch, frame: FrameType) -> None:
        self._watch = watch
        self._name = frame.f_code.co_name
        self._last: list[Statement] = []
        self._instruction = frame.f_lasti
        self._line = 0
        self._bound_at_entry = set(frame.f_locals) if self._name == "<genexpr>" else set()
        self._opened: list[LoopCount] = []
        watch.depth += 1
        watch.loops.count_fold(watch.depth, frame)

    def line(self, frame: FrameType, statements: list[Statement]) -> None:
        if vars(self._watch):  # Else this is a generator that outlived the trace.
            try:
                self._on_line(frame, statements)
            except Exception as error:
                self._watch.fault(error, frame)

    def leave(self, frame: FrameType) -> None:
        for count in self._opened:
            count.is_open = False
        if vars(self._watch):
            self._watch.depth -= 1

    def _on_line(self, frame: FrameType, statements: list[Statement]) -> None:
        watch = self._watch
        # Python reports the same line twice running only after a jump back.
        jumped_back = frame.f_lasti <= self._instruction or frame.f_lineno == self._line
        self._instruction, self._line = frame.f_lasti, frame.f_lineno
        if self._name == "<lambda>":
            for inner in _inner_of(statements):
                if not inner.loop and all(name in frame.f_locals for name in inner.scope.parameters):
                    watch.run(inner, frame)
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
                if statement.scope.is_function and not statement.is_definition:
                    watch.loops.arrive(statement, frame, self._opened)
                    watch.run(statement, frame)

    def _in_comprehension(self, statements: list[Statement], frame: FrameType, jumped_back: bool) -> None:
        names = frame.f_code.co_varnames + frame.f_code.co_cellvars
        for inner in _inner_of(statements):
            if inner.loop and all(name in names for name in inner.loop.targets):
                # A generator expression comes back as a new call for each item.
                resumed = not self._bound_at_entry.isdisjoint(inner.loop.targets)
                count = self._watch.loops.open(inner.loop, self._opened, resumed)
                if jumped_back or resumed:
                    count.count_round(frame)
                self._watch.run(inner, frame)
        self._bound_at_entry.clear()


def _library_function(lookup: Lookup) -> str:
    """The name of the callee, if it is a function of the standard library that has a meaning here."""
    value = lookup.value
    if type(value) is types.ModuleType and len(lookup.rest) == 1:
        value = vars(value).get(lookup.rest[0][1])
    return KNOWN_FUNCTIONS.get(id(value), "")


def _inner_of(statements: list[Statement]) -> Iterator[Statement]:
    return (inner for statement in statements for inner in statement.uses.inner)


def _calling_frame(sites: Sites) -> FrameType | None:
    """The user's frame that set the trace off."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and not sites.locate(frame):
        frame = frame.f_back
    return frame
