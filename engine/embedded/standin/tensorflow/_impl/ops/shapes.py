"""Asking for a tensor's shape, and changing its shape or dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorflow._impl.core.api import (
    CompositeTensor,
    IndexedSlices,
    Tensor,
    TensorShape,
    Variable,
    as_shape,
    constant,
    convert_to_tensor,
    dtypes,
    executing_eagerly,
    nest,
    op,
    scope,
)
from tensorflow._impl.exports import export
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, export_op

export("newaxis")(None)
reshape = export_op("Reshape", "reshape")
broadcast_to = export_op("BroadcastTo", "broadcast_to")
invert_permutation = export_op("InvertPermutation", "math.invert_permutation")


@export("identity")
def identity(input: TensorLike, name: Name = None) -> Any:
    if isinstance(input, CompositeTensor) and not isinstance(input, Variable):
        return nest.map_structure(identity, input, expand_composites=True)
    return op("Identity", input, name=name)


@export("stop_gradient")
def stop_gradient(input: TensorLike, name: Name = None) -> Any:
    if isinstance(input, CompositeTensor) and not isinstance(input, Variable):
        return nest.map_structure(stop_gradient, input, expand_composites=True)
    return op("StopGradient", input, name=name)


@export("ensure_shape")
def ensure_shape(x: TensorLike, shape: Any, name: Name = None) -> Tensor:
    return op("EnsureShape", x, shape=as_shape(shape), name=name)


@export("shape")
def shape(input: TensorLike, out_type: DTypeLike = None, name: Name = None) -> Tensor:
    out_type = out_type or dtypes.int32
    with scope(name, "Shape") as name:
        input = convert_to_tensor(input)
        if not executing_eagerly() and input.shape.is_fully_defined():
            return constant(np.array(input._dims, np.int64), out_type, name=name)
        return op("Shape", input, out_type=out_type, name=name)


@export("shape_n")
def shape_n(input: list[TensorLike], out_type: DTypeLike = dtypes.int32, name: Name = None) -> list[Tensor]:
    return op("ShapeN", input, out_type=out_type, name=name)


@export("size")
def size(input: TensorLike, out_type: DTypeLike = None, name: Name = None) -> Tensor:
    out_type = out_type or dtypes.int32
    with scope(name, "Size") as name:
        input = convert_to_tensor(input)
        if input._dims is not None and (None not in input._dims or 0 in input._dims):
            return constant(input.shape.num_elements() or 0, out_type, name=name)
        return op("Size", input, out_type=out_type, name=name)


@export("rank")
def rank(input: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Rank") as name:
        input = convert_to_tensor(input)
        return op("Rank", input, name=name) if input.ndim is None else constant(input.ndim, dtypes.int32, name=name)


@export("expand_dims")
def expand_dims(input: TensorLike, axis: TensorLike, name: Name = None) -> Tensor:
    if axis is None:
        raise ValueError("tf.expand_dims needs an axis.")
    return op("ExpandDims", input, axis, name=name)


@export("squeeze")
def squeeze(input: TensorLike, axis: Any = None, name: Name = None) -> Tensor:
    axes = None if axis is None else [int(entry) for entry in np.ravel(axis)]
    return op("Squeeze", input, squeeze_dims=axes, name=name)


@export("transpose")
def transpose(a: TensorLike, perm: TensorLike = None, conjugate: bool = False, name: Name = "transpose") -> Tensor:
    with scope(name, "transpose") as name:
        a = convert_to_tensor(a, name="a")
        if conjugate and a.dtype.is_complex:
            a = op("Conj", a)
        if perm is None and a.ndim is None:
            perm = op("Range", op("Rank", a) - 1, -1, -1)
        elif perm is None:
            perm = np.arange(a.ndim - 1, -1, -1, dtype=np.int32)
        return op("Transpose", a, perm, name=name)


@export("broadcast_dynamic_shape")
def broadcast_dynamic_shape(shape_x: TensorLike, shape_y: TensorLike) -> Tensor:
    return op("BroadcastArgs", shape_x, shape_y)


@export("broadcast_static_shape")
def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    if shape_x.rank is None or shape_y.rank is None:
        return TensorShape(None)
    padded = [[1] * (max(shape_x.rank, shape_y.rank) - one.rank) + one.as_list() for one in (shape_x, shape_y)]
    sizes = []
    for pair in zip(*padded):
        stretched = set(pair) - {1, None}
        if len(stretched) > 1:
            raise ValueError(f"Shapes {shape_x} and {shape_y} do not broadcast.")
        sizes.append(stretched.pop() if stretched else None if None in pair else 1)
    return TensorShape(sizes)


@export("cast", "dtypes.cast")
def cast(x: TensorLike, dtype: DTypeLike, name: Name = None) -> Any:
    dtype = dtypes.as_dtype(dtype)
    if isinstance(x, (Tensor, Variable)) and x.dtype == dtype:
        return x
    with scope(name, "Cast") as name:
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, dtype, name=name), x.indices, x.dense_shape)
        x = convert_to_tensor(x, name="x")
        return x if x.dtype == dtype else op("Cast", x, DstT=dtype, name=name)


@export("saturate_cast", "dtypes.saturate_cast")
def saturate_cast(value: TensorLike, dtype: DTypeLike, name: Name = None) -> Tensor:
    with scope(name, "saturate_cast") as name:
        value = convert_to_tensor(value, name="value")
        source, target = value.dtype, dtypes.as_dtype(dtype)
        for bound, own, clip in ((target.min, source.min, "Maximum"), (target.max, source.max, "Minimum")):
            if abs(float(own)) > abs(float(bound)):
                limit = source.as_numpy_dtype(bound)
                # The nearest float to an integer's limit may lie beyond it.
                if target.is_integer and abs(int(limit)) > abs(int(bound)):
                    limit = np.nextafter(limit, source.as_numpy_dtype(0))
                value = op(clip, value, limit)
        return cast(value, target, name=name)


@export("bitcast")
def bitcast(input: TensorLike, type: DTypeLike, name: Name = None) -> Tensor:
    return op("Bitcast", input, type=type, name=name)
