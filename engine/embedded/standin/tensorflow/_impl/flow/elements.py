"""The elements of a dataset, and the traced functions that work on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from tensorflow._impl import autograph
from tensorflow._impl.core.api import TensorSpec, nest, trace_for_dataset
from tensorflow._impl.exports import unsupported

from .structures import as_value, rebuild, spec_of, tensor_specs_of, tensors_of


def map_parts(function: Callable[..., Any], element: Any, *others: Any) -> Any:
    """Like `nest.map_structure`, but to tf.data a list is a tensor. `others` may be deeper than `element`."""
    if isinstance(element, list) or not nest.is_nested(element):
        return function(element, *others)
    if isinstance(element, Mapping):
        if any(not isinstance(other, Mapping) or set(other) != set(element) for other in others):
            raise TypeError(f"An element with the keys {list(element)} does not fit {others}.")
        parts = {key: map_parts(function, part, *(other[key] for other in others)) for key, part in element.items()}
        return parts if type(element) is dict else type(element)(parts)  # type: ignore[call-arg]
    if not isinstance(element, tuple):
        return nest.map_structure(function, element, *others)
    if any(not isinstance(other, (tuple, list)) or len(other) != len(element) for other in others):
        raise TypeError(f"An element of {len(element)} parts does not fit {others}.")
    mapped = [map_parts(function, *parts) for parts in zip(element, *others)]
    return type(element)(*mapped) if hasattr(element, "_fields") else tuple(mapped)


def as_element(value: Any) -> Any:
    return map_parts(as_value, value)


def flat_attrs(spec: Any) -> dict[str, Any]:
    """How ops describe elements of this spec."""
    flat = tensor_specs_of(spec)
    return {"output_types": [part.dtype for part in flat], "output_shapes": [part.shape for part in flat]}


def reshape_specs(spec: Any, change: Callable[[Any], Any]) -> Any:
    def reshape(part: Any) -> Any:
        if part is not None and not isinstance(part, TensorSpec):
            raise unsupported(f"batching a {type(part).__name__}")
        return part and TensorSpec(change(part.shape), part.dtype)

    return nest.map_structure(reshape, spec)


def common_spec(first: Any, second: Any, what: str) -> Any:
    """The spec that covers both."""
    try:
        nest.assert_same_structure(first, second)
    except ValueError as error:
        raise TypeError(f"{what} differ in structure. {error}") from error

    def cover(left: Any, right: Any) -> Any:
        common = left if left == right else left and right and left.most_specific_common_supertype([right])
        if common is None and left != right:
            raise TypeError(f"{what} differ in type: {left} and {right}.")
        return common

    return nest.map_structure(cover, first, second)


def as_arguments(element: Any) -> tuple[Any, ...]:
    """A plain tuple is spread over a function's parameters."""
    return element if type(element) is tuple else (element,)


class ElementFunction:
    """`function`, traced once for arguments of the given specs."""

    def __init__(self, function: Callable[..., Any], argument_specs: tuple[Any, ...], transformation: str) -> None:
        if not callable(function):
            raise TypeError(f"Dataset.{transformation} needs a function, not {type(function).__name__}.")

        def flat_function(*tensors: Any) -> list[Any]:
            result = autograph.call_if_enabled(function, *rebuild(argument_specs, tensors))
            result = as_element(tuple(result) if isinstance(result, list) else result)
            self.result_spec = spec_of(result)
            return tensors_of(result)

        specs = [TensorSpec(spec.shape, spec.dtype) for spec in tensor_specs_of(argument_specs)]
        self._concrete = trace_for_dataset(flat_function, function, specs, f"Dataset_{transformation}")
        self.function = self._concrete._function
        self.captures = list(self._concrete.captured_inputs)

    @classmethod
    def with_state(
        cls, function: Callable[..., Any], initial: Any, element_spec: Any, transformation: str
    ) -> tuple[ElementFunction, Any]:
        """Traces `function(state, element)`, again while the state's shapes grow vaguer. Also gives its spec."""
        state_spec = spec_of(initial)
        while True:
            traced = cls(function, (state_spec, element_spec), transformation)
            following = traced.result_spec
            if transformation == "scan":
                if not isinstance(following, tuple) or len(following) != 2:
                    raise TypeError("The function of Dataset.scan must return the new state and an element.")
                following = following[0]
            covering = common_spec(state_spec, following, "The initial state and the new one")
            if covering == state_spec:
                return traced, state_spec
            state_spec = covering
