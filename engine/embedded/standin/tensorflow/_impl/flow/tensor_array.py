"""tf.TensorArray: a Python list of tensors when eager, and a TensorList value in a trace."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow._impl.core.api import (
    CompositeTensor,
    TensorShape,
    TensorSpec,
    TypeSpec,
    constant,
    convert_to_tensor,
    dtypes,
    errors,
    executing_eagerly,
    get_static_value,
    op,
    scope,
)
from tensorflow._impl.exports import export, lacks

_CLEARED = object()  # An element of an eager array that has been read.


@export("TensorArraySpec")
class TensorArraySpec(TypeSpec):
    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._settings = (TensorShape(element_shape), dtypes.as_dtype(dtype), dynamic_size, infer_shape)

    @property
    def value_type(self) -> type:
        return TensorArray

    @property
    def _component_specs(self) -> list[Any]:
        return [TensorSpec([], dtypes.variant)]

    def _serialize(self) -> tuple[Any, ...]:
        return self._settings

    def _to_components(self, value: TensorArray) -> list[Any]:
        return [value.flow]

    def _from_components(self, components: list[Any]) -> TensorArray:
        shape, dtype, dynamic_size, infer_shape = self._settings
        return TensorArray(dtype, None, dynamic_size, flow=components[0], infer_shape=infer_shape, element_shape=shape)


def _shape_argument(shape: Any) -> Any:
    """A shape as list ops take it."""
    if shape.rank is None:
        return -1
    return constant([-1 if size is None else size for size in shape.as_list()], dtypes.int32)


@export("TensorArray")
class TensorArray(CompositeTensor):
    _staging_kind = "array"

    def __new__(cls, *args: Any, **kwargs: Any) -> TensorArray:
        is_eager = cls is TensorArray and executing_eagerly() and kwargs.get("flow") is None
        return super().__new__(_EagerTensorArray if is_eager else cls)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if (size is None) == (flow is None):
            raise ValueError("A TensorArray needs a size. Use size=0 with dynamic_size=True for one that grows.")
        self.dtype = dtypes.as_dtype(dtype)
        self.dynamic_size = bool(dynamic_size)
        self._clear_after_read = clear_after_read is not False
        self._infer_shape = infer_shape
        # Shared by all versions of the array, so that a write inside a loop tells the code after it the shape.
        self._shared_shape = [TensorShape(element_shape)]
        self._size = size
        self._start(flow, name)

    def _start(self, flow: Any, name: str | None) -> None:
        if flow is None:
            with scope(name or "TensorArrayV2") as name:
                shape = _shape_argument(self.element_shape)
                flow = op("TensorListReserve", shape, self._size, element_dtype=self.dtype, name=name)
        self._flow = flow

    @property
    def flow(self) -> Any:
        return self._flow

    @property
    def element_shape(self) -> Any:
        return self._shared_shape[0]

    @property
    def _type_spec(self) -> TensorArraySpec:
        return TensorArraySpec(self.element_shape, self.dtype, self.dynamic_size, self._infer_shape)

    def _with_flow(self, flow: Any) -> TensorArray:
        version = object.__new__(TensorArray)
        vars(version).update(vars(self), _flow=flow)
        return version

    def _note_shape(self, shape: Any) -> None:
        if not shape.is_compatible_with(self.element_shape):
            raise ValueError(
                f"This TensorArray holds elements of shape {self.element_shape}, and cannot take one of shape {shape}. "
                "Make it with infer_shape=False to let shapes differ."
            )
        if self._infer_shape:
            self._shared_shape[0] = self.element_shape.merge_with(shape)

    def _element(self, value: Any) -> Any:
        return convert_to_tensor(value, dtype_hint=self.dtype, name="value")

    def _reading(self, kind: str, *inputs: Any, **attrs: Any) -> Any:
        return op(kind, self._flow, *inputs, _shape_argument(self.element_shape), element_dtype=self.dtype, **attrs)

    def identity(self) -> TensorArray:
        return self._with_flow(op("Identity", self._flow))

    def close(self, name: str | None = None) -> None:
        """A list is freed with its last use."""

    def size(self, name: str | None = None) -> Any:
        if self.dynamic_size or self._size is None:
            return op("TensorListLength", self._flow, name=name)
        return convert_to_tensor(self._size, dtypes.int32)

    def read(self, index: Any, name: str | None = None) -> Any:
        with scope(name or "TensorArrayV2Read"):
            return self._reading("TensorListGetItem", index, name=name)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        with scope(name or "TensorArrayV2Write"):
            value = self._element(value)
            self._note_shape(value.shape)
            grows = self.dynamic_size or None
            flow = op("TensorListSetItem", self._flow, index, value, resize_if_index_out_of_bounds=grows, name=name)
            return self._with_flow(flow)

    def stack(self, name: str | None = None) -> Any:
        with scope(name or "TensorArrayV2Stack"):
            size = None if self.dynamic_size or self._size is None else get_static_value(self._size)
            return self._reading("TensorListStack", num_elements=-1 if size is None else int(size))

    def gather(self, indices: Any, name: str | None = None) -> Any:
        return self._reading("TensorListGather", indices, name=name)

    def concat(self, name: str | None = None) -> Any:
        shape = self.element_shape
        shape = shape if shape.rank is None else TensorShape([None]).concatenate(shape[1:])
        leading = constant([], dtypes.int64)
        arguments = (self._flow, _shape_argument(shape), leading)
        return op("TensorListConcatV2", *arguments, element_dtype=self.dtype, name=name)[0]

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        with scope(name or "TensorArrayUnstack"):
            value = self._element(value)
            self._note_shape(value.shape[1:])
            return self._with_flow(op("TensorListFromTensor", value, _shape_argument(value.shape[1:])))

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        with scope(name or "TensorArrayScatter"):
            value = self._element(value)
            self._note_shape(value.shape[1:])
            return self._with_flow(op("TensorListScatterIntoExistingList", self._flow, value, indices))

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        with scope(name or "TensorArraySplit"):
            value, lengths = self._element(value), tf.cast(lengths, dtypes.int64)
            known = get_static_value(lengths)
            if known is not None and len(set(known.tolist())) == 1:
                self._note_shape(TensorShape([int(known[0])]).concatenate(value.shape[1:]))
            return self._with_flow(op("TensorListSplit", value, _shape_argument(self.element_shape), lengths))


class _EagerTensorArray(TensorArray):
    """As in TensorFlow, a write changes the array itself, and a read takes the element out unless told not to."""

    def _start(self, flow: Any, name: str | None) -> None:
        self._items: list[Any] = [None] * int(self._size)

    @property
    def flow(self) -> Any:
        shape = _shape_argument(self.element_shape)
        flow = op("TensorListReserve", shape, len(self._items), element_dtype=self.dtype)
        for index, item in enumerate(self._items):
            if item is not None and item is not _CLEARED:
                flow = op("TensorListSetItem", flow, index, item)
        return flow

    def _item(self, index: int) -> Any:
        item = self._items[index]
        return tf.zeros(self.element_shape, self.dtype) if item is None or item is _CLEARED else item

    def identity(self) -> TensorArray:
        return self

    def mark_used(self) -> None:
        """TensorFlow warns of a write whose result is dropped, unless told this."""

    def close(self, name: str | None = None) -> None:
        self._items.clear()

    def size(self, name: str | None = None) -> Any:
        return constant(len(self._items))

    def _position(self, index: Any, may_grow: bool) -> int:
        index = int(index)
        if index < 0 or (index >= len(self._items) and not may_grow):
            raise errors.OutOfRangeError(None, None, f"There is no element {index} in an array of {len(self._items)}.")
        return index

    def read(self, index: Any, name: str | None = None) -> Any:
        index = self._position(index, may_grow=False)
        if self._items[index] is _CLEARED:
            message = f"Element {index} was read already. Make the array with clear_after_read=False to read it again."
            raise errors.InvalidArgumentError(None, None, message)
        item = self._item(index)
        if self._clear_after_read:
            self._items[index] = _CLEARED
        return item

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        index, value = self._position(index, self.dynamic_size), self._element(value)
        if value.dtype != self.dtype:
            message = f"An array of {self.dtype.name} cannot hold a tensor of {value.dtype.name}."
            raise errors.InvalidArgumentError(None, None, message)
        self._note_shape(value.shape)
        self._items += [None] * (index + 1 - len(self._items))
        self._items[index] = value
        return self

    def stack(self, name: str | None = None) -> Any:
        if not self._items:
            shape = self.element_shape
            return tf.zeros([0, *(shape.as_list() if shape.is_fully_defined() else ())], self.dtype)
        return self.gather(range(len(self._items)))

    def gather(self, indices: Any, name: str | None = None) -> Any:
        return tf.stack([self._item(int(index)) for index in indices])

    def concat(self, name: str | None = None) -> Any:
        return tf.concat([self._item(index) for index in range(len(self._items))], 0)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        rows = tf.unstack(self._element(value))
        if len(rows) > len(self._items) and not self.dynamic_size:
            raise ValueError(f"{len(rows)} rows do not fit an array of fixed size {len(self._items)}.")
        self._items = list(rows)
        return self

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        for index, row in zip(indices, tf.unstack(self._element(value))):
            self.write(index, row)
        return self

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        parts = tf.split(self._element(value), lengths)
        if len(parts) != len(self._items) and not self.dynamic_size:
            raise ValueError(f"{len(parts)} parts do not fit an array of fixed size {len(self._items)}.")
        self._items = list(parts)
        return self


lacks(TensorArray, "tf.TensorArray", "grad handle")
