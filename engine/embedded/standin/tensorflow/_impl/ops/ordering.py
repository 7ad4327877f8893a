"""Sorting, searching and finding distinct values."""

from __future__ import annotations

from typing import NamedTuple

from tensorflow._impl.core.api import Tensor, convert_to_tensor, dtypes, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, positive_axis, static_int
from tensorflow._impl.ops.reductions import reduce_all


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor


@export("math.top_k", "nn.top_k")
def top_k(
    input: TensorLike, k: TensorLike = 1, sorted: bool = True, index_type: DTypeLike = dtypes.int32, name: Name = None
) -> TopKV2:
    return TopKV2(*op("TopKV2", input, k, sorted=sorted, index_type=index_type, name=name))


@export("math.in_top_k", "nn.in_top_k")
def in_top_k(targets: TensorLike, predictions: TensorLike, k: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "in_top_k"):
        return op("InTopKV2", predictions, targets, k)


@export("unique")
def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: Name = None) -> Unique:
    return Unique(*op("Unique", x, out_idx=out_idx, name=name))


@export("unique_with_counts")
def unique_with_counts(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: Name = None) -> UniqueWithCounts:
    return UniqueWithCounts(*op("UniqueWithCounts", x, out_idx=out_idx, name=name))


def _sorted_along(values: TensorLike, axis: TensorLike, direction: str, want_positions: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"The direction must be ASCENDING or DESCENDING, not {direction!r}.")
    values = convert_to_tensor(values, name="values")
    axis = static_int(convert_to_tensor(axis, name="axis"))
    if axis is None:
        raise ValueError("The axis of a sort must be known while tracing.")
    order = None
    if axis != -1 and (values.ndim is None or positive_axis(axis, values.ndim) != values.ndim - 1):
        order = list(range(len(values.shape)))
        order[axis], order[-1] = order[-1], order[axis]
        values = shapes.transpose(values, order)

    def oriented(keys: Tensor) -> Tensor:
        # Inverting an integer's bits reverses the order and, unlike negating, cannot overflow.
        return keys if direction == "DESCENDING" else op("Invert" if keys.dtype.is_integer else "Neg", keys)

    keys = oriented(values)
    length = shapes.shape(keys)[-1]
    shapes.rank(keys)  # Unused, but a node of TensorFlow's graph.
    ranked = top_k(keys, length)
    result = ranked.indices if want_positions else oriented(ranked.values)
    return result if order is None else shapes.transpose(result, order)


@export("sort")
def sort(values: TensorLike, axis: TensorLike = -1, direction: str = "ASCENDING", name: Name = None) -> Tensor:
    with scope(name, "sort"):
        return _sorted_along(values, axis, direction, want_positions=False)


@export("argsort")
def argsort(
    values: TensorLike, axis: TensorLike = -1, direction: str = "ASCENDING", stable: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "argsort"):
        return _sorted_along(values, axis, direction, want_positions=True)


@export("searchsorted")
def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: Name = None,
) -> Tensor:
    if side not in ("left", "right"):
        raise ValueError(f"The side must be 'left' or 'right', not {side!r}.")
    rows = [shapes.reshape(each, [-1, shapes.shape(each)[-1]]) for each in (sorted_sequence, values)]
    found = op("LowerBound" if side == "left" else "UpperBound", *rows, out_type=out_type, name=name)
    return shapes.reshape(found, shapes.shape(values))


@export("math.is_non_decreasing")
def is_non_decreasing(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "is_non_decreasing"):
        x = shapes.reshape(x, [-1])
        return reduce_all(x[:-1] <= x[1:])


@export("math.is_strictly_increasing")
def is_strictly_increasing(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "is_strictly_increasing"):
        x = shapes.reshape(x, [-1])
        return reduce_all(x[:-1] < x[1:])
