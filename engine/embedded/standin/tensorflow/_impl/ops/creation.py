"""Making tensors from a description."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorflow._impl.core.api import (
    SymbolicTensor,
    Tensor,
    TensorShape,
    constant,
    convert_to_tensor,
    dtypes,
    executing_eagerly,
    is_tensor,
    op,
    scope,
)
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, positive_axis, static_int

# Smaller tensors of zeros or ones are a Const in the graph, and larger ones a Fill.
_LARGEST_CONSTANT = 999
_RANGE_PROMOTION = ("int32", "int64", "float16", "bfloat16", "float32", "float64")


def _python_sizes(shape: Any) -> list[int] | None:
    """A shape as Python integers, unless a part of it is only known to the run."""
    if isinstance(shape, TensorShape):
        if not shape.is_fully_defined():
            raise ValueError(f"A tensor cannot be made of the partly known shape {shape}. Use tf.shape instead.")
        return shape.as_list()
    try:
        return [size.__index__() for size in shape] if not isinstance(shape, SymbolicTensor) else None
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        return None


def _filled(shape: Any, value: Any, dtype: dtypes.DType, name: Name) -> Tensor:
    eager = executing_eagerly()
    sizes = None if eager and not isinstance(shape, TensorShape) else _python_sizes(shape)
    if isinstance(shape, int):
        shape = constant([shape], name="shape_as_tensor")
    elif sizes is None:
        shape = convert_to_tensor(shape, None if is_tensor(shape) else dtypes.int32)
        if not shape._dims:
            shape = op("Reshape", shape, [-1])
    elif min(sizes, default=0) < 0 and not eager:
        raise ValueError(f"A dimension cannot be negative, but the shape is {sizes}.")
    elif math.prod(sizes) <= _LARGEST_CONSTANT and not eager:
        return constant(value, dtype, sizes, name=name)
    else:
        shape = constant(sizes, dtypes.int32, name="shape_as_tensor")
    return op("Fill", shape, constant(value, dtype), name=name)


@export("zeros")
def zeros(shape: Any, dtype: DTypeLike = dtypes.float32, name: Name = None) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    with scope(name, "zeros") as name:
        return _filled(shape, "" if dtype == dtypes.string else False if dtype.is_bool else 0, dtype, name)


@export("ones")
def ones(shape: Any, dtype: DTypeLike = dtypes.float32, name: Name = None) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    with scope(name, "ones") as name:
        return _filled(shape, True if dtype.is_bool else 1, dtype, name)


@export("zeros_like")
def zeros_like(input: TensorLike, dtype: DTypeLike = None, name: Name = None) -> Tensor:
    with scope(name, "zeros_like") as name:
        input = convert_to_tensor(input, name="tensor")
        dtype = dtypes.as_dtype(dtype or input.dtype)
        if not executing_eagerly() and input.shape.is_fully_defined() and dtype != dtypes.variant:
            return zeros(input.shape, dtype, name=name)
        if dtype != input.dtype:
            return zeros(shapes.shape(input), dtype, name=name)
        return op("ZerosLike", input, name=name)


@export("ones_like")
def ones_like(input: TensorLike, dtype: DTypeLike = None, name: Name = None) -> Tensor:
    with scope(name, "ones_like") as name:
        input = convert_to_tensor(input, name="tensor")
        known = input.shape.is_fully_defined()
        if (executing_eagerly() or not known) and dtype in (None, input.dtype):
            return op("OnesLike", input, name=name)
        sizes = input.shape if known else shapes.shape(input)
        return ones(sizes, dtype or input.dtype, name=name)


@export("fill")
def fill(dims: TensorLike, value: TensorLike, name: Name = None) -> Tensor:
    return op("Fill", dims, value, name=name)


@export("range")
def range_(
    start: TensorLike, limit: TensorLike = None, delta: TensorLike = 1, dtype: DTypeLike = None, name: Name = "range"
) -> Tensor:
    if limit is None:
        start, limit = 0, start
    with scope(name, "Range") as name:
        bounds = [
            bound if isinstance(bound, Tensor) else convert_to_tensor(bound, dtype, name=role)
            for role, bound in (("start", start), ("limit", limit), ("delta", delta))
        ]
        if dtype is None:
            kinds = [bound.dtype.name for bound in bounds]
            if not set(kinds) <= set(_RANGE_PROMOTION):
                raise AssertionError(f"tf.range cannot choose a dtype from {kinds}. Pass one as dtype.")
            dtype = max(kinds, key=_RANGE_PROMOTION.index)
        return op("Range", *[shapes.cast(bound, dtype) for bound in bounds], name=name)


@export("linspace")
def linspace(start: TensorLike, stop: TensorLike, num: TensorLike, name: Name = None, axis: int = 0) -> Tensor:
    with scope(name, "linspace"):
        start = convert_to_tensor(start, name="start")
        stop = convert_to_tensor(stop, start.dtype, name="stop")
        dtype = dtypes.float64 if start.dtype.is_integer else start.dtype
        both = shapes.broadcast_dynamic_shape(shapes.shape(start), shapes.shape(stop))
        start, stop = (
            shapes.expand_dims(shapes.broadcast_to(shapes.cast(end, dtype), both), -1) for end in (start, stop)
        )
        count = shapes.cast(convert_to_tensor(num, name="num"), dtypes.int32)
        index = range_(count)
        step = (stop - start) / shapes.cast(op("Maximum", count - 1, 1), dtype)
        # The last point is the stop itself, whatever the rounding of the steps.
        points = op(
            "SelectV2", (index > 0) & op("Equal", index, count - 1), stop, start + step * shapes.cast(index, dtype)
        )
        if points.ndim == 1:
            return points
        order = list(range(points.ndim - 1))
        order.insert(positive_axis(axis, points.ndim), points.ndim - 1)
        return shapes.transpose(points, order)


@export("eye", "linalg.eye")
def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
) -> Tensor:
    with scope(name, "eye"):
        sizes = [num_rows, num_rows if num_columns is None else num_columns]
        if not all(is_tensor(size) or isinstance(size, (int, np.integer)) for size in sizes):
            raise TypeError("The sizes of tf.eye must be integers.")
        batch = [] if batch_shape is None else batch_shape
        shortest = op("Minimum", *sizes) if any(map(is_tensor, sizes)) else min(sizes)

        def batched(tail: list[TensorLike]) -> TensorLike:
            return op("ConcatV2", [batch, tail], 0, name="concat") if is_tensor(batch) else [*batch, *tail]

        diagonal = ones(batched([shortest]), dtype)
        if num_columns is None or (not any(map(is_tensor, sizes)) and num_rows == num_columns):
            padding = False if diagonal.dtype.is_bool else 0
            return op("MatrixDiagV3", diagonal, 0, -1, -1, padding, name="diag")
        return op("MatrixSetDiagV3", zeros(batched(sizes), dtype), diagonal, 0, name="set_diag")


@export("one_hot")
def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: DTypeLike = None,
    name: Name = None,
) -> Tensor:
    with scope(name, "one_hot") as name:
        on, off = (
            None if value is None else convert_to_tensor(value, dtype_hint=dtype) for value in (on_value, off_value)
        )
        kinds = {value.dtype for value in (on, off) if value is not None} | (
            {dtypes.as_dtype(dtype)} if dtype else set()
        )
        if len(kinds) > 1:
            raise TypeError(f"on_value, off_value and dtype must agree, but they are {sorted(k.name for k in kinds)}.")
        dtype = kinds.pop() if kinds else dtypes.float32
        if on is None:
            on = convert_to_tensor(1, dtype, name="on_value")
        if off is None:
            off = convert_to_tensor(0, dtype, name="off_value")
        return op("OneHot", indices, depth, on, off, axis=axis, name=name)


@export("sequence_mask")
def sequence_mask(
    lengths: TensorLike, maxlen: TensorLike = None, dtype: DTypeLike = dtypes.bool, name: Name = None
) -> Tensor:
    with scope(name, "SequenceMask"):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            axes = (
                range_(shapes.rank(lengths))
                if lengths.ndim is None
                else constant(list(range(lengths.ndim)), dtypes.int32)
            )
            longest = op("Max", lengths, axes)
            maxlen = op("Maximum", constant(0, longest.dtype), longest)
        maxlen = convert_to_tensor(maxlen)
        if maxlen.ndim not in (0, None):
            raise ValueError(f"maxlen must be a scalar, but its shape is {maxlen.shape}.")
        positions = op("Range", constant(0, maxlen.dtype), maxlen, constant(1, maxlen.dtype))
        mask = positions < op("Cast", shapes.expand_dims(lengths, -1), DstT=maxlen.dtype)
        return shapes.cast(mask, dtype or dtypes.bool)


@export("meshgrid")
def meshgrid(*args: TensorLike, indexing: str = "xy", name: Name = "meshgrid") -> list[Tensor]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    with scope(name, "meshgrid"):
        axes = list(range(len(args)))
        if indexing == "xy" and len(args) > 1:
            axes[:2] = 1, 0
        lines = [
            shapes.reshape(arg, [-1 if i == axis else 1 for i in range(len(args))]) for arg, axis in zip(args, axes)
        ]
        sizes = [shapes.size(lines[axis]) for axis in axes]
        known = [static_int(size) for size in sizes]
        return [shapes.broadcast_to(line, sizes if None in known else known) for line in lines]
