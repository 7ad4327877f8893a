"""Turns a trace into steps: the trace and each body that begins, each statement, node and side effect, and the end."""

from __future__ import annotations

import itertools
import re
import sys
import threading
from collections import ChainMap, Counter
from typing import TYPE_CHECKING, Any

from ..follower import FrameListener, LineListener
from ..observer import Observer
from .describing import local_rows, node_fields
from .effects import Changes, Tee
from .step_log import StepLog

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..observer import Trace
    from ..recording import Recording
    from ..sites import Place
    from ..source.statements import Loop, Statement

UNSTEPPED_ROLES = ("gradient", "initializer", "saving")
# AutoGraph first tries the test of a `while` in a graph that it throws away. These are each backend's name for it.
SCRATCH_GRAPHS = ("tmp", "first_test")
MAX_LOCALS = 60
BODY_LABELS = {"true": "then", "false": "else", "cond": "condition", "body": "loop body"}


class OpenGraph:
    """A graph being built: that of a trace, or a body inside one."""

    def __init__(self, id: int, graph: Any, parent: OpenGraph | None, trace: Trace) -> None:
        self.id = id
        self.graph = graph
        self.parent = parent
        self.trace = trace
        self.bodies: int = 0 if parent is None else parent.bodies + (parent.trace is trace)


class FunctionRun:
    """One run of a user's function. AutoGraph runs its branches and loops in closures, which are part of it."""

    def __init__(self, frame: FrameType, function: Statement, trace: Trace) -> None:
        self.frames = [frame]
        self.function = function
        self.trace = trace
        self.statement: Statement | None = None
        self.scope: OpenGraph | None = None
        self.place: Place | None = None
        self.changes = Changes()
        self.loop_scopes: dict[Loop, OpenGraph] = {}
        self.passes: Counter[Loop] = Counter()

    def variables(self) -> ChainMap[str, Any]:
        return ChainMap(*[frame.f_locals for frame in reversed(self.frames)])


class ThreadState(threading.local):
    def __init__(self) -> None:
        self.traces: list[OpenGraph] = []
        self.scopes: list[OpenGraph] = []
        self.runs: list[FunctionRun] = []


class Stepper(Observer, LineListener, FrameListener):
    wants_nodes = True
    wants_changes = True

    def __init__(self, recording: Recording, until: dict[str, Any]) -> None:
        self._recording = recording
        self._log = StepLog(recording, until)
        self._state = ThreadState()
        self._tf: Any = None
        self._scope_ids = itertools.count(1)
        self._trace_counts: Counter[int] = Counter()
        self._generated: dict[CodeType, int] = {}
        # First, so that a statement's step comes before the changes that it makes.
        recording.follower.listeners.insert(0, self)
        recording.notice("This run was stepped, so its times include the pauses and the cost of stepping.")

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tf = tensorflow

    def trace_started(self, trace: Trace) -> None:
        state = self._state
        if trace.owner.role in UNSTEPPED_ROLES or self._tf is None:
            return
        parent = self._current_scope() if self._is_stepped(trace.parent) else None
        scope = OpenGraph(next(self._scope_ids), trace.graph, parent, trace)
        state.traces.append(scope)
        state.scopes.append(scope)
        self._trace_counts[trace.owner.function] += 1
        retrace = self._trace_counts[trace.owner.function] > 1 and trace.reason != "variable_creation"
        fields = {"name": trace.owner.name, "retrace": retrace, "parent": parent.id if parent else 0}
        self._add("trace", scope, self._place_of(sys._getframe()), **fields)
        if len(state.traces) == 1:
            sys.stdout = Tee(sys.stdout, self._printed)
            self._recording.follower.begin()

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        state = self._state
        if not self._is_stepped(trace):
            return
        scope = state.traces.pop()
        state.runs = [each for each in state.runs if each.trace is not trace]
        state.scopes = [each for each in state.scopes if each.trace is not trace]
        if not state.traces:
            if isinstance(sys.stdout, Tee):
                sys.stdout = sys.stdout.stream
            self._recording.follower.end()
        self._add("end", scope, self._place_of(sys._getframe()), name=trace.owner.name, failed=error is not None)

    def node_added(self, trace: Trace, operation: Any, frame: FrameType | None) -> None:
        if self._is_stepped(trace) and (operation.graph == trace.graph or operation.graph.name not in SCRATCH_GRAPHS):
            scope = self._scope_of(operation.graph)
            run = self._run()
            place = run.place if run else self._place_of(frame)
            self._add("node", scope, place, **node_fields(self._tf, operation))

    def code_converted(self, original: Any, converted: Any, source: Callable[[], str]) -> None:
        code = getattr(getattr(original, "__func__", original), "__code__", None)
        if code and self._recording.sites.is_user_file(code.co_filename) and converted.__code__ not in self._generated:
            number = self._generated[converted.__code__] = len(self._generated) + 1
            self._recording.observe("step", step="code", code=number, name=code.co_name, text=source())

    def about_to_change(self, name: str, value: Callable[[], Any]) -> None:
        if run := self._run():
            run.changes.expect(name, value)

    # Graphs

    def _is_stepped(self, trace: Trace | None) -> bool:
        return bool(self._state.traces) and self._state.traces[-1].trace is trace

    def _current_scope(self) -> OpenGraph:
        return self._scope_of(self._tf.compat.v1.get_default_graph())

    def _scope_of(self, graph: Any) -> OpenGraph:
        state = self._state
        for scope in reversed(state.scopes):
            if scope.graph == graph:
                return scope
        outer = getattr(graph, "outer_graph", None)
        if outer is None or outer == graph:
            return state.traces[-1]
        parent = self._scope_of(outer)
        if graph.name in SCRATCH_GRAPHS:
            return parent
        scope = OpenGraph(next(self._scope_ids), graph, parent, parent.trace)
        state.scopes.append(scope)
        run = self._run()
        self._add("body", scope, run.place if run else None, name=_body_label(graph.name), parent=parent.id)
        return scope

    def _add(self, kind: str, scope: OpenGraph, place: Place | None, **fields: Any) -> None:
        # What comes before and after a traced function's body is as deep as the body.
        runs = self._state.runs
        depth = len(runs) + scope.bodies + (not runs or runs[-1].trace is not scope.trace)
        self._log.add(kind, scope.trace.id, place, graph=scope.id, depth=depth, **fields)

    def _place_of(self, frame: FrameType | None) -> Place | None:
        while frame is not None:
            if place := self._recording.sites.locate(frame):
                return place
            frame = frame.f_back
        return None

    # Lines

    def _run(self) -> FunctionRun | None:
        runs = self._state.runs
        return runs[-1] if runs and self._is_stepped(runs[-1].trace) else None

    def enter(self, frame: FrameType) -> FrameListener | None:
        return self if self._state.traces and not re.match("_*[gs]et_state", frame.f_code.co_name) else None

    def line(self, frame: FrameType, statements: list[Statement]) -> None:
        if statements:
            self._guarded(self._on_line, frame, statements[-1])

    def leave(self, frame: FrameType) -> None:
        self._guarded(self._on_return, frame)

    def _guarded(self, handler: Callable[..., None], *arguments: Any) -> None:
        try:
            if self._recording.active and self._is_stepped(self._recording.current_trace()):
                handler(*arguments)
        except Exception as fault:
            self._recording.fail(fault)

    def _on_return(self, frame: FrameType) -> None:
        run = self._run()
        if run and run.frames[-1] is frame:
            if len(run.frames) == 1 or frame.f_code.co_name[0] != "<":
                self._report_changes(run)
            run.frames.pop()
            if not run.frames:
                self._state.runs.pop()
            elif run.place and (outer := self._recording.follower.statements_at(run.frames[-1])):
                # What follows a branch or a loop's body is the work of the statement that holds it.
                run.place = (outer[-1].file, outer[-1].line, run.place[2])

    def _run_for(self, frame: FrameType, statement: Statement) -> FunctionRun | None:
        run = self._run()
        if run and run.frames[-1] is frame:
            return run
        name = frame.f_code.co_name
        function = statement.function_named(name) or statement.function_named(name.removeprefix("tf__"))
        if function is None and run is None and name == "<lambda>":
            function = statement
        if function is not None:
            run = FunctionRun(frame, function, self._state.traces[-1].trace)
            self._state.runs.append(run)
        elif run and run.function.contains(statement):
            run.frames.append(frame)
        else:
            return None
        return run

    def _on_line(self, frame: FrameType, statement: Statement) -> None:
        run = self._run_for(frame, statement)
        if not run:
            return
        previous = run.statement
        # Generated code comes back to the head of a def or an if to finish it off, which is no step of the user's.
        is_header = statement is run.function and statement.is_definition
        if is_header or (statement.contains(previous) and not statement.loop and hasattr(statement.node, "body")):
            return
        scope = self._current_scope()
        if statement is previous and scope is run.scope:
            return
        self._report_changes(run)
        run.statement, run.scope = statement, scope
        run.place = (statement.file, statement.line, getattr(run.function.node, "name", "<lambda>"))

        variables = run.variables()
        names = [name for name in run.function.names if name in variables]
        rows = (row for name in names for row in local_rows(self._tf, name, variables[name]))
        fields: dict[str, Any] = {"locals": list(itertools.islice(rows, MAX_LOCALS))}
        fields["pass"] = _python_pass(run, statement, previous, scope)
        code = run.frames[0].f_code
        if code in self._generated:
            fields["code"] = self._generated[code]
            if code.co_filename != statement.file:
                fields["code_line"] = frame.f_lineno - code.co_firstlineno + 1
        self._add("line", scope, run.place, **fields)

    def _report_changes(self, run: FunctionRun) -> None:
        for text in run.changes.take():
            if run.scope:
                self._add("effect", run.scope, run.place, name="changed", text=text)

    def _printed(self, text: str) -> None:
        run = self._run()
        if run and run.scope and self._recording.active:
            self._add("effect", run.scope, run.place, name="printed", text=text)


def _body_label(graph_name: str) -> str:
    kind = re.search(r"_(true|false|cond|body|branch\d+)_\d+$", graph_name)
    return BODY_LABELS.get(kind[1], kind[1].replace("branch", "branch ")) if kind else graph_name


def _python_pass(run: FunctionRun, statement: Statement, previous: Statement | None, scope: OpenGraph) -> int:
    """Which pass of a Python loop this is, or 0. A loop whose body goes to another graph is a tensor loop."""
    if statement.loop and not statement.contains(previous):
        run.loop_scopes[statement.loop] = scope
        run.passes[statement.loop] = 0
    if not statement.loops:
        return 0
    loop = statement.loops[-1]
    if (
        statement.node is loop.first_statement
        and not statement.contains(previous)
        and run.loop_scopes.get(loop) is scope
    ):
        run.passes[loop] += 1
    return run.passes[loop]
