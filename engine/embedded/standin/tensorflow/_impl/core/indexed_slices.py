"""tf.IndexedSlices: some rows of a larger tensor, as the gradient of a lookup is."""

from __future__ import annotations

from typing import Any

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from . import dtypes
from .specs import CompositeTensor, TensorSpec, TypeSpec
from .tensor_shape import TensorShape, as_shape
from .tensors import register_conversion


@export("IndexedSlices")
class IndexedSlices(CompositeTensor):
    _counts_as_tensor = True

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(None) if self.dense_shape is None else engine.static_shape_value(self.dense_shape)

    @property
    def _type_spec(self) -> IndexedSlicesSpec:
        shape = TensorShape([None]) + self.values.shape[1:]
        shape_dtype = None if self.dense_shape is None else self.dense_shape.dtype
        rows = self.indices.shape.merge_with(self.values.shape[:1])
        return IndexedSlicesSpec(shape.merge_with(self.shape), self.dtype, self.indices.dtype, shape_dtype, rows)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape!s}"
        return f"IndexedSlices(indices={self.indices!s}, values={self.values!s}{shape})"


@export("IndexedSlicesSpec")
class IndexedSlicesSpec(TypeSpec):
    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        self._shape = as_shape(shape)
        self._values_dtype, self._indices_dtype = dtypes.as_dtype(dtype), dtypes.as_dtype(indices_dtype)
        self._dense_shape_dtype = dense_shape_dtype and dtypes.as_dtype(dense_shape_dtype)
        self._indices_shape = as_shape(indices_shape).with_rank(1)

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._values_dtype, self._indices_dtype, self._dense_shape_dtype, self._indices_shape

    @property
    def _component_specs(self) -> tuple[TensorSpec, ...]:
        values = TensorSpec(self._indices_shape + self._shape[1:], self._values_dtype)
        indices = TensorSpec(self._indices_shape, self._indices_dtype)
        if self._dense_shape_dtype is None:
            return values, indices
        return values, indices, TensorSpec([self._shape.rank], self._dense_shape_dtype)

    def _to_components(self, value: IndexedSlices) -> tuple[Any, ...]:
        return (value.values, value.indices, value.dense_shape)[: 2 if value.dense_shape is None else 3]

    def _from_components(self, components: Any) -> IndexedSlices:
        return IndexedSlices(*components)


def _densify(slices: IndexedSlices, dtype: Any, name: str | None) -> Any:
    if slices.dense_shape is None:
        raise ValueError("IndexedSlices with no dense_shape cannot become a tensor")
    return engine.op("UnsortedSegmentSum", slices.values, slices.indices, slices.dense_shape[0], name=name)


register_conversion(IndexedSlices, _densify)
engine.configure(indexed_slices=IndexedSlices)


lacks(IndexedSlices, "tf.IndexedSlices", "consumers device graph name op")
