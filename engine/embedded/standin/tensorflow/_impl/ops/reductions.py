"""Reductions, scans and segments."""

from __future__ import annotations

from typing import Callable

import numpy as np

from tensorflow._impl.core.api import Tensor, constant, convert_to_tensor, dtypes, executing_eagerly, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops import arithmetic, shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, export_op
from tensorflow._impl.ops.creation import ones, ones_like, range_, zeros, zeros_like
from tensorflow._impl.ops.joining import concat, stack

for _kind in ("Sum", "Prod", "Max", "Min"):
    export_op(f"Segment{_kind}", f"math.segment_{_kind.lower()}")
    export_op(f"UnsortedSegment{_kind}", f"math.unsorted_segment_{_kind.lower()}")
export_op("SegmentMean", "math.segment_mean")

_eager_axes: dict[int, Tensor] = {}


def _all_axes(x: TensorLike) -> Tensor:
    if executing_eagerly():
        rank = x.ndim if isinstance(x, Tensor) else convert_to_tensor(x).ndim
        if rank not in _eager_axes:
            _eager_axes[rank] = constant(np.arange(rank, dtype=np.int32))
        return _eager_axes[rank]
    rank = getattr(getattr(x, "shape", None), "rank", None)
    return constant(np.arange(rank, dtype=np.int32)) if rank else range_(0, shapes.rank(x))


def _reduction(op_name: str) -> Callable[..., Tensor]:
    def reduce(input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None) -> Tensor:
        axes = _all_axes(input_tensor) if axis is None else axis
        if keepdims:
            return op(op_name, input_tensor, axes, keep_dims=True, name=name)
        result = op(op_name, input_tensor, axes, name=name)
        if axis is None and result.ndim is None:
            result.set_shape(())
        return result

    reduce.__name__ = reduce.__qualname__ = public_name = f"reduce_{op_name.lower()}"
    return export(f"math.{public_name}", public_name)(reduce)


reduce_sum = _reduction("Sum")
reduce_mean = _reduction("Mean")
reduce_prod = _reduction("Prod")
reduce_max = _reduction("Max")
reduce_min = _reduction("Min")
reduce_any = _reduction("Any")
reduce_all = _reduction("All")


def squared_magnitude(x: Tensor) -> Tensor:
    return arithmetic.real(x * arithmetic.conj(x)) if x.dtype.is_complex else op("Square", x)


@export("math.reduce_variance")
def reduce_variance(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "reduce_variance"):
        x = convert_to_tensor(input_tensor)
        if x.dtype.is_integer:
            raise TypeError(f"The variance of {x.dtype.name} values needs them cast to a float first.")
        return reduce_mean(squared_magnitude(x - reduce_mean(x, axis, keepdims=True)), axis, keepdims)


@export("math.reduce_std")
def reduce_std(input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None) -> Tensor:
    with scope(name, "reduce_std"):
        return op("Sqrt", reduce_variance(input_tensor, axis, keepdims))


@export("math.reduce_euclidean_norm")
def reduce_euclidean_norm(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "EuclideanNorm"):
        x = convert_to_tensor(input_tensor)
        total = reduce_sum(squared_magnitude(x), axis, keepdims)
        return shapes.cast(op("Sqrt", shapes.cast(total, dtypes.float64) if x.dtype.is_integer else total), x.dtype)


def _finite_peak(x: Tensor, axis: TensorLike) -> Tensor:
    """What to subtract before exponentiating."""
    peak = reduce_max(x, axis, keepdims=True)
    return shapes.stop_gradient(op("SelectV2", op("IsFinite", peak), peak, 0))


@export("math.reduce_logsumexp", "reduce_logsumexp")
def reduce_logsumexp(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "ReduceLogSumExp") as name:
        x = convert_to_tensor(input_tensor)
        peak = _finite_peak(x, axis)
        result = op("Log", reduce_sum(op("Exp", op("Sub", x, peak)), axis, keepdims))
        if not keepdims:
            peak = shapes.reshape(peak, op("Shape", result))
        return arithmetic.add(result, peak, name=name)


@export("math.count_nonzero")
def count_nonzero(
    input: TensorLike,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = dtypes.int64,
    name: Name = None,
) -> Tensor:
    with scope(name, "count_nonzero"):
        input = convert_to_tensor(input, name="input")
        nonzero = input if input.dtype.is_bool else op("NotEqual", input, zeros([], input.dtype))
        return shapes.cast(reduce_sum(shapes.cast(nonzero, dtypes.int64), axis, bool(keepdims)), dtype)


@export("math.zero_fraction", "nn.zero_fraction")
def zero_fraction(value: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "zero_fraction"):
        value = convert_to_tensor(value, name="value")
        return reduce_mean(shapes.cast(op("Equal", value, zeros([], value.dtype)), dtypes.float32))


@export("math.argmax", "argmax")
def argmax(
    input: TensorLike, axis: TensorLike = None, output_type: DTypeLike = dtypes.int64, name: Name = None
) -> Tensor:
    return op("ArgMax", input, 0 if axis is None else axis, output_type=output_type, name=name)


@export("math.argmin", "argmin")
def argmin(
    input: TensorLike, axis: TensorLike = None, output_type: DTypeLike = dtypes.int64, name: Name = None
) -> Tensor:
    return op("ArgMin", input, 0 if axis is None else axis, output_type=output_type, name=name)


@export("math.cumsum", "cumsum")
def cumsum(
    x: TensorLike, axis: TensorLike = 0, exclusive: bool = False, reverse: bool = False, name: Name = None
) -> Tensor:
    return op("Cumsum", x, axis, exclusive=exclusive, reverse=reverse, name=name)


@export("math.cumprod")
def cumprod(
    x: TensorLike, axis: TensorLike = 0, exclusive: bool = False, reverse: bool = False, name: Name = None
) -> Tensor:
    return op("Cumprod", x, axis, exclusive=exclusive, reverse=reverse, name=name)


def _segment_sizes(data: Tensor, segment_ids: Tensor, num_segments: TensorLike) -> Tensor:
    """How many rows each segment has, but at least 1, in a shape that broadcasts against the segments."""
    counts = op("UnsortedSegmentSum", ones_like(segment_ids, data.dtype), segment_ids, num_segments)
    trailing = ones([shapes.rank(data) - shapes.rank(segment_ids)], dtypes.int32)
    return op("Maximum", shapes.reshape(counts, concat([shapes.shape(counts), trailing], 0)), 1)


@export("math.unsorted_segment_mean")
def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    with scope(name, "UnsortedSegmentMean"):
        arguments = convert_to_tensor(data), convert_to_tensor(segment_ids), num_segments
        return op("UnsortedSegmentSum", *arguments) / _segment_sizes(*arguments)


@export("math.unsorted_segment_sqrt_n")
def unsorted_segment_sqrt_n(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: Name = None
) -> Tensor:
    with scope(name, "UnsortedSegmentSqrtN"):
        arguments = convert_to_tensor(data), convert_to_tensor(segment_ids), num_segments
        return op("UnsortedSegmentSum", *arguments) / op("Sqrt", _segment_sizes(*arguments))


@export("math.bincount")
def bincount(
    arr: TensorLike,
    weights: TensorLike = None,
    minlength: TensorLike = None,
    maxlength: TensorLike = None,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    if axis not in (None, 0, -1) or (weights is not None and binary_output):
        raise ValueError("tf.math.bincount takes an axis of None, 0 or -1, and not both weights and binary_output.")
    with scope(name, "bincount"):
        arr = convert_to_tensor(arr, name="arr")
        if not arr.dtype.is_integer:
            arr = shapes.cast(arr, dtypes.int32)
        size = op("Maximum", reduce_max(arr), -1) + 1
        if minlength is not None:
            size = op("Maximum", size, shapes.cast(minlength, arr.dtype))
        if maxlength is not None:
            size = op("Minimum", size, shapes.cast(maxlength, arr.dtype))
        weights = constant([], dtype) if weights is None else convert_to_tensor(weights, name="weights")
        if axis != -1:
            arr, weights = shapes.reshape(arr, [-1]), shapes.reshape(weights, [-1])
        return op("DenseBincount", arr, size, weights, binary_output=binary_output)


@export("math.confusion_matrix")
def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike = None,
    weights: TensorLike = None,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    with scope(name, "confusion_matrix"):
        cells = stack([shapes.cast(shapes.reshape(side, [-1]), dtypes.int64) for side in (labels, predictions)], 1)
        size = reduce_max(cells) + 1 if num_classes is None else shapes.cast(num_classes, dtypes.int64)
        counts = ones_like(cells[:, 0], dtype) if weights is None else shapes.cast(weights, dtype)
        return op("ScatterNd", cells, counts, stack([size, size]))


@export("histogram_fixed_width_bins")
def histogram_fixed_width_bins(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    with scope(name, "histogram_fixed_width_bins"):
        values = convert_to_tensor(values, name="values")
        value_range = convert_to_tensor(value_range, dtype_hint=values.dtype, name="value_range")
        fraction = (values - value_range[0]) / (value_range[1] - value_range[0])
        count = shapes.cast(nbins, fraction.dtype)
        bins = op("Minimum", op("Floor", fraction * count), count - 1)
        return shapes.cast(op("Maximum", bins, zeros_like(count)), dtype)


@export("histogram_fixed_width")
def histogram_fixed_width(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    with scope(name, "histogram_fixed_width"):
        return op("Bincount", histogram_fixed_width_bins(values, value_range, nbins), nbins, constant([], dtype))
