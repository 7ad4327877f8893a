"""Turns a trace into steps: the trace and each body that begins, each statement, node and side effect, and the end."""

from __future__ import annotations

import itertools
import re
import sys
import threading
from collections import ChainMap, Counter
from typing import TYPE_CHECKING, Any

from ..observer import Observer
from .describing import local_rows, node_fields
from .effects import StateWatch, Tee
from .source_index import statements_of
from .step_log import StepLog

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..observer import Trace
    from ..recording import Recording
    from ..sites import Place
    from .source_index import Statement

UNSTEPPED_ROLES = ("gradient", "initializer", "saving")
# AutoGraph first tries the test of a `while` in a graph that it throws away. These are each backend's name for it.
SCRATCH_GRAPHS = ("tmp", "first_test")
MAX_LOCALS = 60
BODY_LABELS = {"true": "then", "false": "else", "cond": "condition", "body": "loop body"}


class Scope:
    """A graph being built: that of a trace, or a body inside one."""

    def __init__(self, id: int, graph: Any, parent: Scope | None, trace: Trace) -> None:
        self.id = id
        self.graph = graph
        self.parent = parent
        self.trace = trace
        self.bodies: int = 0 if parent is None else parent.bodies + (parent.trace is trace)


class Activation:
    """One run of a user's function. AutoGraph runs its branches and loops in closures, which are part of it."""

    def __init__(self, frame: FrameType, function: Statement, trace: Trace) -> None:
        self.frames = [frame]
        self.function = function
        self.trace = trace
        self.statement: Statement | None = None
        self.scope: Scope | None = None
        self.place: Place | None = None
        self.watch: StateWatch | None = None
        self.loop_scopes: dict[Statement, Scope] = {}
        self.passes: Counter[Statement] = Counter()

    def variables(self) -> ChainMap[str, Any]:
        return ChainMap(*[frame.f_locals for frame in reversed(self.frames)])


class ThreadState(threading.local):
    def __init__(self) -> None:
        self.traces: list[Scope] = []
        self.scopes: list[Scope] = []
        self.activations: list[Activation] = []
        self.displaced: Any = None


class Stepper(Observer):
    wants_nodes = True

    def __init__(self, recording: Recording, until: dict[str, Any]) -> None:
        self._recording = recording
        self._log = StepLog(recording, until)
        self._state = ThreadState()
        self._tf: Any = None
        self._scope_ids = itertools.count(1)
        self._trace_counts: Counter[int] = Counter()
        self._generated: dict[CodeType, int] = {}
        recording.notice("This run was stepped, so its times include the pauses and the cost of stepping.")

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tf = tensorflow

    def trace_started(self, trace: Trace) -> None:
        state = self._state
        if trace.owner.role in UNSTEPPED_ROLES or self._tf is None:
            return
        parent = self._current_scope() if self._is_stepped(trace.parent) else None
        scope = Scope(next(self._scope_ids), trace.graph, parent, trace)
        state.traces.append(scope)
        state.scopes.append(scope)
        self._trace_counts[trace.owner.function] += 1
        retrace = self._trace_counts[trace.owner.function] > 1 and trace.reason != "variable_creation"
        fields = {"name": trace.owner.name, "retrace": retrace, "parent": parent.id if parent else 0}
        self._add("trace", scope, self._place_of(sys._getframe()), **fields)
        if len(state.traces) == 1:
            state.displaced = sys.gettrace()
            sys.stdout = Tee(sys.stdout, self._printed)
            sys.settrace(self._on_call)

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        state = self._state
        if not self._is_stepped(trace):
            return
        scope = state.traces.pop()
        state.activations = [each for each in state.activations if each.trace is not trace]
        state.scopes = [each for each in state.scopes if each.trace is not trace]
        if not state.traces:
            if isinstance(sys.stdout, Tee):
                sys.stdout = sys.stdout.stream
            # An observer that forwards to our tracer puts it back after this, and _on_call then removes it.
            if sys.gettrace() == self._on_call:
                sys.settrace(state.displaced)
        self._add("end", scope, self._place_of(sys._getframe()), name=trace.owner.name, failed=error is not None)

    def node_added(self, trace: Trace, operation: Any, frame: FrameType | None) -> None:
        if self._is_stepped(trace) and (operation.graph == trace.graph or operation.graph.name not in SCRATCH_GRAPHS):
            scope = self._scope_of(operation.graph)
            activation = self._activation()
            place = activation.place if activation else self._place_of(frame)
            self._add("node", scope, place, **node_fields(self._tf, operation))

    def code_converted(self, original: Any, converted: Any, source: Callable[[], str]) -> None:
        code = getattr(getattr(original, "__func__", original), "__code__", None)
        if code and self._recording.sites.is_user_file(code.co_filename) and converted.__code__ not in self._generated:
            number = self._generated[converted.__code__] = len(self._generated) + 1
            self._recording.observe("step", step="code", code=number, name=code.co_name, text=source())

    # Graphs

    def _is_stepped(self, trace: Trace | None) -> bool:
        return bool(self._state.traces) and self._state.traces[-1].trace is trace

    def _current_scope(self) -> Scope:
        return self._scope_of(self._tf.compat.v1.get_default_graph())

    def _scope_of(self, graph: Any) -> Scope:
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
        scope = Scope(next(self._scope_ids), graph, parent, parent.trace)
        state.scopes.append(scope)
        activation = self._activation()
        self._add(
            "body", scope, activation.place if activation else None, name=_body_label(graph.name), parent=parent.id
        )
        return scope

    def _add(self, kind: str, scope: Scope, place: Place | None, **fields: Any) -> None:
        # What comes before and after a traced function's body is as deep as the body.
        activations = self._state.activations
        depth = len(activations) + scope.bodies + (not activations or activations[-1].trace is not scope.trace)
        self._log.add(kind, scope.trace.id, place, graph=scope.id, depth=depth, **fields)

    def _place_of(self, frame: FrameType | None) -> Place | None:
        while frame is not None:
            if place := self._recording.sites.locate(frame):
                return place
            frame = frame.f_back
        return None

    # Lines

    def _activation(self) -> Activation | None:
        activations = self._state.activations
        return activations[-1] if activations and self._is_stepped(activations[-1].trace) else None

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._state.traces:
            if sys.gettrace() == self._on_call:
                sys.settrace(self._state.displaced)
            return None
        code = frame.f_code
        followed = "__autograph_generated" in code.co_filename or self._recording.sites.is_user_file(code.co_filename)
        return self._on_event if followed and not re.match("_*[gs]et_state", code.co_name) else None

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        try:
            if self._recording.active and self._is_stepped(self._recording.current_trace()):
                if event == "line":
                    self._on_line(frame)
                elif event == "return":
                    self._on_return(frame)
        except Exception as fault:
            self._recording.fail(fault)
        return self._on_event

    def _on_return(self, frame: FrameType) -> None:
        activation = self._activation()
        if activation and activation.frames[-1] is frame:
            if len(activation.frames) == 1 or frame.f_code.co_name[0] != "<":
                self._report_changes(activation)
            activation.frames.pop()
            if not activation.frames:
                self._state.activations.pop()
            elif activation.place and (outer := self._recording.sites.locate(activation.frames[-1])):
                # What follows a branch or a loop's body is the work of the statement that holds it.
                statement = statements_of(outer[0]).get(outer[1])
                activation.place = (outer[0], statement.line if statement else outer[1], activation.place[2])

    def _activation_for(self, frame: FrameType, statement: Statement) -> Activation | None:
        activation = self._activation()
        if activation and activation.frames[-1] is frame:
            return activation
        name = frame.f_code.co_name
        function = statement.function_named(name) or statement.function_named(name.removeprefix("tf__"))
        if function is None and activation is None and name == "<lambda>":
            function = statement
        if function is not None:
            activation = Activation(frame, function, self._state.traces[-1].trace)
            self._state.activations.append(activation)
        elif activation and activation.function.contains(statement):
            activation.frames.append(frame)
        else:
            return None
        return activation

    def _on_line(self, frame: FrameType) -> None:
        place = self._recording.sites.locate(frame)
        statement = statements_of(place[0]).get(place[1]) if place else None
        activation = self._activation_for(frame, statement) if statement else None
        if not (place and statement and activation):
            return
        previous = activation.statement
        # Generated code comes back to the head of a def or an if to finish it off, which is no step of the user's.
        is_header = statement is activation.function and hasattr(statement.node, "decorator_list")
        if is_header or (statement.contains(previous) and not statement.is_loop and hasattr(statement.node, "body")):
            return
        scope = self._current_scope()
        if statement is previous and scope is activation.scope:
            return
        self._report_changes(activation)
        activation.statement, activation.scope = statement, scope
        activation.place = (place[0], statement.line, getattr(activation.function.node, "name", "<lambda>"))

        variables = activation.variables()
        names = [name for name in activation.function.names if name in variables]
        rows = (row for name in names for row in local_rows(self._tf, name, variables[name]))
        fields: dict[str, Any] = {"locals": list(itertools.islice(rows, MAX_LOCALS))}
        fields["pass"] = _python_pass(activation, statement, previous, scope)
        code = activation.frames[0].f_code
        if code in self._generated:
            fields["code"] = self._generated[code]
            if code.co_filename != place[0]:
                fields["code_line"] = frame.f_lineno - code.co_firstlineno + 1
        self._add("line", scope, activation.place, **fields)
        activation.watch = StateWatch(statement, activation.function.outer_names, ChainMap(variables, frame.f_globals))

    def _report_changes(self, activation: Activation) -> None:
        watch, activation.watch = activation.watch, None
        if watch and activation.scope:
            for text in watch.changes(ChainMap(activation.variables(), activation.frames[-1].f_globals)):
                self._add("effect", activation.scope, activation.place, name="changed", text=text)

    def _printed(self, text: str) -> None:
        activation = self._activation()
        if activation and activation.scope and self._recording.active:
            self._add("effect", activation.scope, activation.place, name="printed", text=text)


def _body_label(graph_name: str) -> str:
    kind = re.search(r"_(true|false|cond|body|branch\d+)_\d+$", graph_name)
    return BODY_LABELS.get(kind[1], kind[1].replace("branch", "branch ")) if kind else graph_name


def _python_pass(activation: Activation, statement: Statement, previous: Statement | None, scope: Scope) -> int:
    """Which pass of a Python loop this is, or 0. A loop whose body goes to another graph is a tensor loop."""
    if statement.is_loop and not statement.contains(previous):
        activation.loop_scopes[statement] = scope
        activation.passes[statement] = 0
    loop = statement.enclosing_loop()
    if loop is None:
        return 0
    first = getattr(loop.node, "body", [None])[0]
    if statement.node is first and not statement.contains(previous) and activation.loop_scopes.get(loop) is scope:
        activation.passes[loop] += 1
    return activation.passes[loop]
