"""Runs a Python body on placeholders, and makes a graph function of what it does."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from tensorflow._impl.native import engine

from . import errors, nest
from .function_type import CallType
from .specs import TypeSpec
from .value_types import Container

_identity = engine.raw("Identity")


class UnliftableError(Exception):
    """A variable's initial value cannot be computed before the graph runs."""


class _State(threading.local):
    trace: Tracer | None = None
    purpose = ""


_state = _State()


@contextlib.contextmanager
def tracing_context(purpose: str) -> Iterator[None]:
    """Functions are traced afresh within it, once, as they are when TensorFlow saves them."""
    outer, _state.purpose = _state.purpose, purpose
    try:
        yield
    finally:
        _state.purpose = outer


def current_context() -> tuple[tuple[str, str], ...]:
    return ((_state.purpose, "True"),) if _state.purpose else ()


def tracing_purpose() -> str:
    return _state.purpose


def graph_input(value: Any) -> Any:
    return value.handle if isinstance(value, engine.VariableBase) else value


class Tracer:
    """One run of a body."""

    def __init__(self, name: str, call: CallType, actual_inputs: Sequence[Any], may_create_variables: bool) -> None:
        self.graph = engine.FuncGraph(name)
        self.call = call
        self.created_variables = 0
        self._may_create_variables = may_create_variables
        self._actual_inputs = actual_inputs
        self._inputs: list[Any] = []
        self._outer = _state.trace

    def run(self, body: Callable[[tuple[Any, ...], dict[str, Any]], Any]) -> tuple[Any, list[Any], Any]:
        """Returns the graph function, what it captured, and its outputs in the structure that the body returned."""
        _state.trace = self
        device = engine.current_device()
        engine.set_device("")
        try:
            with self.graph.as_default():
                variables = [part for part in self._actual_inputs if isinstance(part, engine.VariableBase)]
                values = self.call.placeholders(self.graph, variables)
                self._inputs = [
                    self.graph.capture(part.handle) if isinstance(part, engine.VariableBase) else part
                    for part in self.call.inputs(values)
                ]
                passed = len(self.graph.internal_captures)
                containers = [
                    (slot.name, value, list(nest.flatten_with_paths(value)))
                    for slot, kind, value in zip(self.call.slots, self.call.types, values)
                    if type(kind) is Container
                ]
                result = body(*self.call.as_arguments(values))
                outputs: list[Any] = []
                structured = nest.map_leaves(lambda leaf: _returned(leaf, outputs), result, expand=True)
                for container in containers:
                    _check_unchanged(*container)
        finally:
            _state.trace = self._outer
            engine.set_device(device)
        name = engine.unique_function_name(f"__inference_{self.graph.name}")
        function = self.graph.finish(name, self._inputs, outputs, True)
        if passed:  # The first captures are variables that were passed, and are inputs already.
            inputs = self._inputs + self.graph.internal_captures[passed:]
            function = engine.make_function(name, self.graph, inputs, outputs)
        return function, self.graph.external_captures[passed:], structured

    def _feed(self, placeholder: Any) -> Any:
        for mine, actual in zip(self._inputs, self._actual_inputs):
            if mine is placeholder and not isinstance(actual, TypeSpec):
                return graph_input(actual)
        return None if self._outer is None else self._outer._feed(placeholder)


def _returned(leaf: Any, outputs: list[Any]) -> Any:
    if leaf is None:
        return None
    try:
        tensor = engine.convert_to_tensor(leaf)
    except (TypeError, ValueError) as error:
        raise errors.breaking(
            "unreturnable",
            TypeError(
                f"a tf.function cannot return this {type(leaf).__name__}: {error}. Return tensors or values that "
                "convert to them, alone or in lists, tuples, dicts, extension types or classes with __tf_flatten__"
            ),
        ) from None
    outputs.append(_identity(tensor))
    return outputs[-1]


def _check_unchanged(name: str, value: Any, before: list[tuple[Any, Any]]) -> None:
    after = list(nest.flatten_with_paths(value))
    if len(after) != len(before) or any(a[0] != b[0] or a[1] is not b[1] for a, b in zip(before, after)):
        raise errors.breaking(
            "argument_changed",
            ValueError(
                f"this tf.function changed its argument {name!r} in place, but the caller would never see the "
                "change. Work on a copy, and return it"
            ),
        )


def refuse_variable_creation() -> NoReturn:
    raise errors.breaking(
        "variable_created_late",
        ValueError(
            "a tf.function may create a tf.Variable only once, on its first call. Create the variable outside the "
            "function, or only when it does not exist yet"
        ),
    )


def is_tracing() -> bool:
    return _state.trace is not None


def note_variable_creation() -> None:
    trace = _state.trace
    if trace is not None:
        if not trace._may_create_variables:
            refuse_variable_creation()
        trace.created_variables += 1


def initial_value_of(tensor: Any) -> Any:
    """Computes a symbolic tensor now, from the arguments of the calls being traced."""

    def feed(placeholder: Any) -> Any:
        value = placeholder.graph._captured_by(placeholder.op)
        if value is None and _state.trace is not None:
            value = _state.trace._feed(placeholder)
        if value is None:
            raise errors.breaking(
                "variable_from_graph_tensor",
                UnliftableError(
                    f"a variable's initial value depends on {placeholder.name}, which has no value while tracing. Call "
                    "the function with real arguments first, or initialise the variable without it"
                ),
            )
        return initial_value_of(value)

    return engine.evaluate(tensor, feed)
