"""The value that each statement of one call gives each name, by which a graph and eager code can be told apart.

Eagerly, a value is there to be read. In a graph it is that of the node which the name stood for during the trace.
"""

from __future__ import annotations

import ast
import collections
import re
from typing import TYPE_CHECKING, Any

from ..follower import FrameListener, LineListener
from ..observer import FunctionObject, Observer, Trace
from ..recording import WindowClosed
from ..watch import peek
from .digest import digest

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from ..recording import Recording
    from ..source.statements import Statement

    # The site, the name, and whether that is a parameter as it arrives.
    Binding = tuple[int, str, bool]

MAX_VALUES = 5000
MAX_OF_ONE_BINDING = 64


def _address(function: str, node: str) -> tuple[str, str]:
    return re.sub(r"^__inference_|(_\d+)+$", "", function), node


class CallValues(Observer, LineListener):
    """Ends the script once the call has returned."""

    wants_results = True

    def __init__(self, recording: Recording, function: int, number: int) -> None:
        self._recording = recording
        self._function = function
        self._calls_left = number
        self._values: list[dict[str, Any]] = []
        self._counts: collections.Counter[Binding] = collections.Counter()
        # By node: for each graph that has one of that address, the bindings of its outputs.
        self._bound: dict[tuple[str, str], dict[int, list[tuple[int, Binding]]]] = {}
        self._constants: dict[int, list[tuple[Binding, Any]]] = collections.defaultdict(list)
        self._is_armed = False
        recording.follower.listeners.append(self)
        if not recording.options.eager:
            recording.watch_call = self._visitor

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._arm_if_next()

    def _arm_if_next(self) -> None:
        if self._calls_left == 1 and self._recording.options.eager and not self._is_armed:
            self._is_armed = True
            self._recording.follower.begin()

    def trace_started(self, trace: Trace) -> None:
        self._recording.follower.begin()

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        self._recording.follower.end()
        if trace.parent and trace.owner.role != "dataset":
            self._constants[trace.parent.id] += self._constants[trace.id]

    def enter(self, frame: FrameType) -> FrameListener | None:
        return _Frame(self, self._recording)

    def bound(self, binding: Binding, value: Any) -> None:
        trace = self._recording.current_trace()
        if peek.sort_of(value) is peek.SYMBOLIC:
            graphs = self._bound.setdefault(_address(value.graph.name, value.op.name), {})
            graphs.setdefault(id(value.graph), []).append((value.value_index, binding))
        elif peek.sort_of(value) in (peek.TENSOR, peek.ARRAY) or type(value) in (int, float, bool):
            if trace is None:
                self._add(binding, digest(value))
            elif not self._recording.options.eager:
                self._constants[trace.id].append((binding, digest(value)))

    def _add(self, binding: Binding, leaf: Any, python: bool = False) -> None:
        self._counts[binding] += 1
        if self._counts[binding] <= MAX_OF_ONE_BINDING and len(self._values) < MAX_VALUES:
            site, name, parameter = binding
            fields = {"site": site, "name": name, "parameter": parameter, "python": python}
            self._values.append({**fields, "order": len(self._values), "leaf": leaf})

    def _visitor(self, trace: Trace, call: int) -> Callable[[str, str, list, list], None] | None:
        if trace.owner.function != self._function or self._calls_left != 1:
            return None
        for binding, leaf in self._constants[trace.id]:
            self._add(binding, leaf, python=True)

        def visit(node: str, op: str, outputs: list, inputs: list) -> None:
            function, _, name = node.rpartition("::")
            graphs = self._bound.get(_address(function or trace.owner.name, name), {})
            # Every trace of the call's own function has these names, and those of other traces are as good.
            if len({frozenset(each) for each in graphs.values()}) == 1:
                for index, binding in next(iter(graphs.values())):
                    self._add(binding, digest(outputs[index]) if index < len(outputs) else None)

        return visit

    def call_returned(self, owner: FunctionObject, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        self._calls_left -= owner.function == self._function
        if self._calls_left == 0:
            self._recording.observe("call_values", call=call, values=self._values)
            self._recording.stop("max_calls")
            raise WindowClosed(0)
        self._values.clear()
        self._counts.clear()
        self._arm_if_next()
        return True


class _Frame(FrameListener):
    def __init__(self, values: CallValues, recording: Recording) -> None:
        self._values = values
        self._sites = recording.sites
        self._last: Statement | None = None
        self._has_begun = False

    def line(self, frame: FrameType, statements: list[Statement]) -> None:
        statement = next((each for each in reversed(statements) if each.scope.is_function), None)
        if statement is None or statement.is_definition:
            return
        if not self._has_begun:
            self._has_begun = True
            if frame.f_code.co_name.removeprefix("tf__") == statement.scope.name and statement.parent:
                self._report(frame, statement.parent, statement.scope.parameters, True)
        if statement is not self._last:
            self.leave(frame)
            self._last = statement

    def leave(self, frame: FrameType) -> None:
        last, self._last = self._last, None
        if last and isinstance(last.node, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
            names = (node for node in ast.walk(last.node) if isinstance(node, ast.Name))
            self._report(frame, last, [name.id for name in names if isinstance(name.ctx, ast.Store)], False)

    def _report(self, frame: FrameType, statement: Statement, names: list[str], parameter: bool) -> None:
        site = self._sites.intern(statement.file, statement.line, statement.scope.name)
        for name in names:
            self._values.bound((site, name, parameter), frame.f_locals.get(name))
