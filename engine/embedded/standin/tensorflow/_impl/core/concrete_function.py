"""One traced graph, to call and to look at."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from . import errors, nest
from .function_type import CallType, FunctionType, slots_of
from .parameters import ANY_ARGUMENTS, KEYWORD_ONLY, POSITIONAL_OR_KEYWORD, REQUIRED
from .specs import CompositeTensor, TensorSpec
from .trace_type import CastContext
from .value_types import Container, Literal, TypeContext, trace_type_of
from .variables import variable_of


@export("types.experimental.ConcreteFunction")
class ConcreteFunction(engine.Dispatcher):
    def __init__(
        self, function: Any, captured_inputs: Sequence[Any], call: CallType, outputs: Any, record: Any
    ) -> None:
        self._function = function
        self._call = call
        self._output_type = trace_type_of(outputs, TypeContext())
        self._record = record
        self._compiled = engine.CompiledTrace(
            function, captured_inputs, _layout(self._output_type), record.id if record else 0
        )
        self.captured_inputs = list(captured_inputs)
        self.structured_outputs = outputs
        self._set_parameters(ANY_ARGUMENTS, REQUIRED)
        self._identify(*((record.owner.id, record.owner.function) if record else (0, 0)), True)

    @classmethod
    def restore(
        cls, function: Any, captured_inputs: Sequence[Any], structured_input_signature: Any, structured_outputs: Any
    ) -> ConcreteFunction:
        """For a graph function that was not traced here. The outputs may be described by specs."""
        args, kwargs = structured_input_signature
        names = [getattr(arg, "name", None) or f"arg{index}" for index, arg in enumerate(args)]
        slots = slots_of(
            [(name, POSITIONAL_OR_KEYWORD, REQUIRED) for name in names], len(args) + len(kwargs), sorted(kwargs)
        )
        context = TypeContext()
        values = (*args, *(kwargs[name] for name in sorted(kwargs)))
        call = CallType(slots, tuple(trace_type_of(value, context) for value in values))
        record = engine.recorder and engine.recorder.restored(function, call)
        return cls(function, captured_inputs, call, structured_outputs, record)

    @property
    def graph(self) -> Any:
        graph = vars(self).get("_graph")
        if graph is None:
            graph = self._graph = self._function.graph
            graph.inputs, graph.outputs = self.inputs, self.outputs
            graph.structured_outputs = self.structured_outputs
            graph.structured_input_signature = self.structured_input_signature
        return graph

    @property
    def name(self) -> bytes:
        return self._function.name.encode()

    @property
    def inputs(self) -> list[Any]:
        return self._function.inputs

    @property
    def outputs(self) -> list[Any]:
        return self._function.outputs

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self._call.structured_signature()

    @property
    def output_shapes(self) -> Any:
        return _field_of_outputs(self.structured_outputs, "shape")

    @property
    def output_dtypes(self) -> Any:
        return _field_of_outputs(self.structured_outputs, "dtype")

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in map(variable_of, self.captured_inputs) if variable is not None)

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def function_type(self) -> FunctionType:
        return FunctionType(self._call, self._output_type, self.captured_inputs)

    @property
    def function_def(self) -> Any:
        return engine.Message("FunctionDefLibrary", self._function._serialize()).function[0]

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        return self.function_type.details() if verbose else self.function_type.summary()

    def __str__(self) -> str:
        return f"ConcreteFunction {self.pretty_printed_signature()}"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.function_type} at 0x{id(self):X}>"

    def _resolve(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, list[Any], int, bool]:
        try:
            inputs = self._structured_inputs(args, kwargs)
        except TypeError as error:
            # As in TensorFlow, bare tensors for the graph's inputs are accepted too, whatever their shapes.
            inputs = self._flat_inputs(args, kwargs)
            message = f"{error}. This concrete function is {self.function_type}"
            if inputs is None:
                raise errors.breaking("concrete_misfit", TypeError(message)) from None
            given = [tensor.handle if isinstance(tensor, engine.VariableBase) else tensor for tensor in inputs]
            if engine.executing_eagerly() and any(each.dtype != own.dtype for each, own in zip(given, self.inputs)):
                raise errors.breaking("concrete_misfit", errors.InvalidArgumentError(None, None, message)) from None
        return self._compiled, inputs, 0, False

    def _structured_inputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        values = _bind([slot.name for slot in self._call.slots], args, kwargs)
        if values is None or any(slot.kind == KEYWORD_ONLY for slot in self._call.slots[: len(args)]):
            raise TypeError("these arguments do not fit the parameters")
        context = CastContext(allow_specs=False)
        return self._call.inputs([kind.cast(value, context) for kind, value in zip(self._call.types, values)])

    def _flat_inputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        inputs = self.inputs
        values = _bind([tensor.op.name for tensor in inputs[: len(inputs) - len(self.captured_inputs)]], args, kwargs)
        are_tensors = values is not None and all(isinstance(v, (engine.Tensor, engine.VariableBase)) for v in values)
        return values if are_tensors else None


def _field_of_outputs(outputs: Any, field: str) -> Any:
    def read(output: Any) -> Any:
        if isinstance(output, CompositeTensor):
            return _field_of_outputs(output._expanded(), field)
        return getattr(output, field, None)

    return nest.map_leaves(read, outputs)


def _bind(names: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any] | None:
    by_keyword = names[len(args) :]
    if len(args) > len(names) or set(by_keyword) != set(kwargs):
        return None
    return [*args, *(kwargs[name] for name in by_keyword)]


def _layout(output_type: Any) -> Any:
    """How the engine puts a call's outputs together."""

    def positions(kind: Any, counter: Iterator[int]) -> Any:
        if type(kind) is TensorSpec:
            return next(counter)
        if type(kind) is Literal and kind.value is None:
            return None
        if type(kind) is Container and kind.cls in (list, tuple, dict):
            return kind.described(lambda _, item: positions(item, counter))
        raise LookupError

    try:
        return positions(output_type, itertools.count())
    except LookupError:
        return lambda outputs: output_type.from_tensors(iter(outputs))


lacks(
    ConcreteFunction,
    "ConcreteFunction",
    "add_gradient_functions_to_graph add_to_graph from_func_graph inference_fn "
    "replace_capture_with_deferred_capture set_external_captures set_variables",
)
