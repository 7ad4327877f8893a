"""Iterators over datasets, and the optional values that they can give."""

from __future__ import annotations

import atexit
from typing import Any

from tensorflow._impl.core.api import (
    CompositeTensor,
    TensorSpec,
    TypeSpec,
    dtypes,
    errors,
    executing_eagerly,
    input_wait,
    nest,
    op,
)
from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from .elements import as_element, flat_attrs
from .structures import rebuild, spec_of, tensors_of

atexit.register(engine.stop_input_threads)


class HandleSpec(TypeSpec):
    """The type of a value that is one handle, on elements of some spec."""

    _handle_type = dtypes.variant

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    @property
    def _component_specs(self) -> Any:
        return TensorSpec([], self._handle_type)

    def _serialize(self) -> tuple[Any, ...]:
        return (self.element_spec,)

    def _to_components(self, value: HandleValue) -> Any:
        return value._handle

    def _from_components(self, handle: Any) -> Any:
        return self.value_type(handle, self.element_spec)


class HandleValue(CompositeTensor):
    def __init__(self, handle: Any, element_spec: Any) -> None:
        self._handle = handle
        self.element_spec = element_spec


@export("experimental.Optional")
class Optional(HandleValue):
    @staticmethod
    def from_value(value: Any) -> Optional:
        element = as_element(value)
        return Optional(op("OptionalFromValue", tensors_of(element)), spec_of(element))

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        return Optional(op("OptionalNone"), element_spec)

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.element_spec)

    def has_value(self, name: str | None = None) -> Any:
        return op("OptionalHasValue", self._handle, name=name)

    def get_value(self, name: str | None = None) -> Any:
        tensors = op("OptionalGetValue", self._handle, name=name, **flat_attrs(self.element_spec))
        return rebuild(self.element_spec, tensors)


@export("OptionalSpec")
class OptionalSpec(HandleSpec):
    value_type = Optional


@export("data.Iterator")
class OwnedIterator(HandleValue):
    _staging_kind = "iterator"

    def __init__(self, handle: Any, element_spec: Any) -> None:
        super().__init__(handle, element_spec)
        self._attrs = flat_attrs(element_spec)

    @classmethod
    def over(cls, dataset: HandleValue) -> OwnedIterator:
        handle = op("AnonymousIteratorV3", **flat_attrs(dataset.element_spec))
        op("MakeIterator", dataset._handle, handle)
        return cls(handle, dataset.element_spec)

    @property
    def _type_spec(self) -> IteratorSpec:
        return IteratorSpec(self.element_spec)

    def __iter__(self) -> OwnedIterator:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    next = __next__

    def get_next(self) -> Any:
        with input_wait():
            tensors = op("IteratorGetNext", self._handle, **self._attrs)
        return rebuild(self.element_spec, tensors)

    def get_next_as_optional(self) -> Optional:
        with input_wait():
            return Optional(op("IteratorGetNextAsOptional", self._handle, **self._attrs), self.element_spec)


@export("data.IteratorSpec")
class IteratorSpec(HandleSpec):
    value_type = OwnedIterator
    _handle_type = dtypes.resource


@export("data.NumpyIterator")
class NumpyIterator:
    def __init__(self, dataset: Any) -> None:
        if not executing_eagerly():
            raise errors.breaking(
                "eager_only",
                RuntimeError("as_numpy_iterator() works eagerly only. In a tf.function, iterate over the dataset."),
            )
        if not all(spec is None or isinstance(spec, TensorSpec) for spec in nest.flatten(dataset.element_spec)):
            raise TypeError("as_numpy_iterator() needs a dataset of tensors.")
        self._iterator = iter(dataset)

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(lambda part: None if part is None else part.numpy(), next(self._iterator))

    next = __next__


lacks(OwnedIterator, "tf.data.Iterator", "output_classes output_shapes output_types")
