"""Type specs: what is known of a tensor, variable or composite value without its elements."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from . import dtypes, nest
from .tensor_shape import TensorShape, as_shape
from .trace_type import TraceType

_UNRELATED = object()


class CompositeTensor:
    """A value made of tensors, which `_type_spec` takes apart and puts together."""

    _type_spec: Any

    def _expanded(self) -> Any:
        return self._type_spec._to_components(self)

    def _contracted(self, components: Any) -> Any:
        return self._type_spec._from_components(components)


def _is_node_name(name: str | None) -> bool:
    return name is not None and re.fullmatch(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*", name) is not None


def _hashable(part: Any) -> Hashable:
    parts = nest.split(part)
    if parts is not None:
        return tuple(parts[0]), tuple(map(_hashable, parts[1]))
    if isinstance(part, np.ndarray):
        return part.shape, part.tobytes()
    return (TensorShape, part._dims) if isinstance(part, TensorShape) else part


def _combine(a: Any, b: Any, merge: Callable[[Any, Any], Any]) -> Any:
    """Walks two serialisations. `merge` gets each pair of shapes or specs, and gives None when they are unrelated."""
    try:
        nest.assert_same_structure(a, b, check_types=False)
    except ValueError:
        return _UNRELATED
    merged = []
    for (path, left), (other_path, right) in zip(nest.flatten_with_paths(a), nest.flatten_with_paths(b)):
        if isinstance(left, (TensorShape, TraceType)) and type(left) is type(right):
            left = merge(left, right)
            if left is None:
                return _UNRELATED
        elif _hashable(left) != _hashable(right):
            return _UNRELATED
        if path != other_path:
            return _UNRELATED
        merged.append(left)
    return nest.pack_sequence_as(a, merged)


@export("TypeSpec")
class TypeSpec(TraceType):
    """A subclass defines value_type, _serialize, _component_specs, _to_components and _from_components."""

    value_type: Any
    _serialize: Any
    _component_specs: Any
    _to_components: Any
    _from_components: Any

    @classmethod
    def _deserialize(cls, serialization: Any) -> Any:
        return cls(*serialization)

    def _expanded(self) -> Any:
        return self._component_specs

    def _contracted(self, components: Any) -> Any:
        return self._from_components(components)

    def _relates(self, other: Any, test: Callable[[Any, Any], bool]) -> bool:
        if type(self) is not type(other):
            return False
        return _combine(self._serialize(), other._serialize(), lambda a, b: a if test(a, b) else None) is not _UNRELATED

    def is_subtype_of(self, other: Any) -> bool:
        return self._relates(other, lambda a, b: a.is_subtype_of(b))

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else type_spec_from_value(spec_or_value)
        return self._relates(other, lambda a, b: a.is_compatible_with(b))

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        parts = self._serialize()
        for other in others:
            if type(self) is not type(other):
                return None
            parts = _combine(parts, other._serialize(), lambda a, b: a.most_specific_common_supertype([b]))
            if parts is _UNRELATED:
                return None
        return self._deserialize(parts)

    def most_specific_compatible_type(self, other: Any) -> Any:
        common = self.most_specific_common_supertype([other])
        if common is None:
            raise ValueError(f"no type is compatible with both {self} and {other}")
        return common

    def placeholder_value(self, placeholder_context: Any) -> Any:
        parts = nest.map_leaves(lambda spec: spec.placeholder_value(placeholder_context), self._component_specs)
        return self._from_components(parts)

    def to_tensors(self, value: Any) -> list[Any]:
        if isinstance(value, TypeSpec):
            return self.flatten()
        pairs = zip(nest.flatten(self._component_specs), nest.flatten(self._to_components(value)))
        return [tensor for spec, part in pairs for tensor in spec.to_tensors(part)]

    def from_tensors(self, tensors: Iterator[Any]) -> Any:
        return self._from_components(nest.map_leaves(lambda spec: spec.from_tensors(tensors), self._component_specs))

    def flatten(self) -> list[Any]:
        return [part for spec in nest.flatten(self._component_specs) for part in spec.flatten()]

    def cast(self, value: Any, cast_context: Any) -> Any:
        given = value if cast_context.allow_specs and isinstance(value, TypeSpec) else type_spec_from_value(value)
        if not given.is_subtype_of(self):
            raise TypeError(f"{given} does not fit {self}")
        return value

    def _skeleton(self) -> Hashable:
        return type(self).__name__

    def __eq__(self, other: Any) -> bool:
        return type(self) is type(other) and _hashable(self._serialize()) == _hashable(other._serialize())

    def __hash__(self) -> int:
        return hash(_hashable(self._serialize()))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._deserialize, (self._serialize(),)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{tuple(self._serialize())!r}"


class DenseSpec(TypeSpec):
    """A shape, a dtype, and `_rest`, which must be equal in related specs."""

    _shape: TensorShape
    _dtype: dtypes.DType
    _rest: tuple[Any, ...]

    @property
    def shape(self) -> TensorShape:
        return self._shape

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, *self._rest

    def _expanded(self) -> Any:
        return self

    def is_subtype_of(self, other: Any) -> bool:
        return (
            type(other) is type(self)
            and self._skeleton() == other._skeleton()
            and self._shape.is_subtype_of(other._shape)
        )

    def flatten(self) -> list[Any]:
        return [self]

    def to_tensors(self, value: Any) -> list[Any]:
        return [value]

    def _is_exact(self) -> bool:
        return self._shape.is_fully_defined()

    def _skeleton(self) -> Hashable:
        return self._dtype.as_datatype_enum, self._rest

    def __eq__(self, other: Any) -> bool:
        return (
            type(other) is type(self)
            and self._shape._dims == other._shape._dims
            and self._dtype is other._dtype
            and self._rest == other._rest
        )

    def __hash__(self) -> int:
        return hash((self._shape._dims, self._dtype.as_datatype_enum))

    def _placeholder(self, context: Any, dtype: Any, shape: Any, name: str | None) -> Any:
        name = name or context.naming_scope
        return context.context_graph.placeholder(dtype, shape, name if _is_node_name(name) else None, name)


@export("TensorSpec")
class TensorSpec(DenseSpec):
    value_type = engine.Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape = as_shape(shape)
        self._dtype = dtypes.as_dtype(dtype)
        self._rest = (name,)

    @property
    def name(self) -> str | None:
        return self._rest[0]

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> TensorSpec:
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        if not isinstance(tensor, engine.Tensor):
            raise ValueError(f"from_tensor needs a tensor, not {type(tensor).__name__}")
        return cls(
            tensor.shape, tensor.dtype, name or (tensor.op.name if type(tensor) is engine.SymbolicTensor else None)
        )

    @property
    def _component_specs(self) -> TensorSpec:
        return self

    def _to_components(self, value: Any) -> Any:
        return value

    _from_components = _to_components

    def is_subtype_of(self, other: Any) -> bool:
        return super().is_subtype_of(other) and self.name in (None, other.name)

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        if any(type(other) is not type(self) or other._dtype is not self._dtype for other in others):
            return None
        shape = self._shape.most_specific_common_supertype([other._shape for other in others])
        return TensorSpec(shape, self._dtype, self.name if all(other.name == self.name for other in others) else None)

    def _is_exact(self) -> bool:
        return self._rest[0] is None and self._shape.is_fully_defined()

    def _skeleton(self) -> Hashable:
        return self._dtype.as_datatype_enum

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        if not isinstance(spec_or_tensor, (TensorSpec, engine.Tensor)):
            return False
        return self._dtype is spec_or_tensor.dtype and self._shape.is_compatible_with(spec_or_tensor.shape)

    def placeholder_value(self, placeholder_context: Any) -> Any:
        return self._placeholder(placeholder_context, self._dtype, self._shape, self.name)

    def from_tensors(self, tensors: Iterator[Any]) -> Any:
        return next(tensors)

    def cast(self, value: Any, cast_context: Any) -> Any:
        if isinstance(value, TensorSpec) and not cast_context.allow_specs:
            raise ValueError("a spec has no value to call a function with. Pass it to get_concrete_function")
        if not isinstance(value, TensorSpec):
            is_fitting_array = isinstance(value, np.ndarray) and value.dtype.name == self._dtype.name
            try:
                if not is_fitting_array and not isinstance(value, engine.Tensor):
                    value = engine.convert_to_tensor(value, self._dtype)
            except ValueError as error:
                raise TypeError(f"this value does not fit {self}: {error}") from None
        given = TensorSpec(value.shape, value.dtype)
        if type(value) is engine.SymbolicTensor and self._shape.is_subtype_of(given._shape):
            value.set_shape(self._shape)
            given = TensorSpec(value.shape, value.dtype)
        if given._dtype is not self._dtype or not given._shape.is_subtype_of(self._shape):
            raise TypeError(f"{given} does not fit {self}")
        return value

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self.name!r})"


class VariableSpec(DenseSpec):
    """Arguments with the same `alias_id` are the same variable."""

    value_type = engine.VariableBase

    def __init__(
        self, shape: Any, dtype: Any = dtypes.float32, trainable: bool = True, alias_id: int | None = None
    ) -> None:
        self._shape = as_shape(shape)
        self._dtype = dtypes.as_dtype(dtype)
        self._rest = self.trainable, self.alias_id = trainable, alias_id

    def placeholder_value(self, placeholder_context: Any) -> Any:
        from .variables import Variable

        known = placeholder_context.variables
        given = placeholder_context.given_variables.get(self.alias_id)
        if self.alias_id not in known and given is not None and given.shape == self._shape:
            # As in TensorFlow, the body gets the caller's own object, and every use of it is a use of the argument.
            name = placeholder_context.naming_scope
            placeholder_context.context_graph.capture(given.handle, name if _is_node_name(name) else "Placeholder")
            known[self.alias_id] = given
        elif self.alias_id is None or self.alias_id not in known:
            handle = self._placeholder(placeholder_context, dtypes.resource, (), None)
            handle._handle_data = self._dtype, self._shape, self.trainable
            known[self.alias_id] = Variable._of_handle(handle, self.trainable, "Variable:0")
        return known[self.alias_id]

    def cast(self, value: Any, cast_context: Any) -> Any:
        fits = isinstance(value, (engine.VariableBase, VariableSpec)) and value.dtype is self._dtype
        if not fits or not value.shape.is_subtype_of(self._shape):
            raise TypeError(f"this {type(value).__name__} does not fit {self}")
        return value

    def __repr__(self) -> str:
        rest = f"trainable={self.trainable}, alias_id={self.alias_id}"
        return f"VariableSpec(shape={self._shape}, dtype={self._dtype!r}, {rest})"


@export("type_spec_from_value")
def type_spec_from_value(value: Any) -> TypeSpec:
    if isinstance(value, engine.VariableBase):
        return VariableSpec(value.shape, value.dtype, value.trainable)
    if isinstance(value, CompositeTensor):
        return value._type_spec
    try:
        if not isinstance(value, engine.Tensor):
            with engine.GraphEntry():
                value = engine.convert_to_tensor(value)
    except ValueError:
        raise TypeError(f"a value of type {type(value).__name__} has no TypeSpec") from None
    return TensorSpec(value.shape, value.dtype)
