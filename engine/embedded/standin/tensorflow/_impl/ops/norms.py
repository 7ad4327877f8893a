"""Norms, and clipping by value or by norm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tensorflow._impl.core.api import IndexedSlices, Tensor, constant, convert_to_tensor, is_tensor, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import Name, TensorLike, positive_axis
from tensorflow._impl.ops.arithmetic import abs_, conj
from tensorflow._impl.ops.creation import ones_like
from tensorflow._impl.ops.joining import stack
from tensorflow._impl.ops.reductions import reduce_max, reduce_sum, squared_magnitude


def _values_of(t: TensorLike, name: Name = None) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t, name=name)


def _with_values(t: TensorLike, values: Tensor) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def _matrix_norm(x: Tensor, ord: Any, axes: tuple[int, ...]) -> Tensor:
    if ord in (1, math.inf):
        summed, compared = axes if ord == 1 else axes[::-1]
        return reduce_max(reduce_sum(abs_(x), summed, keepdims=True), compared, keepdims=True)
    if ord != 2:
        raise ValueError(f"The order of a matrix norm is 'euclidean', 'fro', 1, 2 or inf, not {ord!r}.")
    axes = tuple(positive_axis(axis, x.ndim) for axis in axes)
    matrices = shapes.transpose(x, [axis for axis in range(x.ndim) if axis not in axes] + list(axes))
    largest = reduce_max(op("Svd", matrices, compute_uv=False)[0], -1)
    return shapes.expand_dims(shapes.expand_dims(largest, min(axes)), max(axes))


@export("linalg.norm", "norm")
def norm(
    tensor: TensorLike, ord: Any = "euclidean", axis: Any = None, keepdims: bool | None = None, name: Name = None
) -> Tensor:
    of_matrices = isinstance(axis, (tuple, list)) and len(axis) == 2
    if of_matrices and axis[0] == axis[1] or not (of_matrices or axis is None or isinstance(axis, int)):
        raise ValueError(f"The axis of a norm is None, an integer or a pair of different integers, not {axis!r}.")
    euclidean = ord == "euclidean" or ord == ("fro" if of_matrices else 2)
    if not euclidean and (isinstance(ord, str) or ord <= 0):
        raise ValueError(f"There is no such norm of order {ord!r}.")
    axes = None if axis is None else tuple(axis) if of_matrices else (axis,)
    with scope(name, "norm"):
        x = convert_to_tensor(tensor)
        if euclidean:
            result = op("Sqrt", reduce_sum(x * conj(x), axes, keepdims=True))
        elif of_matrices:
            result = _matrix_norm(x, ord, tuple(axis))
        elif ord in (1, math.inf):
            result = (reduce_sum if ord == 1 else reduce_max)(abs_(x), axes, keepdims=True)
        else:
            result = op("Pow", reduce_sum(op("Pow", abs_(x), ord), axes, keepdims=True), 1.0 / ord)
        return result if keepdims else shapes.squeeze(result, axes)


@export("linalg.normalize")
def normalize(tensor: TensorLike, ord: Any = "euclidean", axis: Any = None, name: Name = None) -> tuple[Tensor, Tensor]:
    with scope(name, "normalize"):
        x = convert_to_tensor(tensor)
        length = shapes.cast(norm(x, ord, axis, keepdims=True), x.dtype)
        return x / length, length


@export("math.l2_normalize", "linalg.l2_normalize", "nn.l2_normalize")
def l2_normalize(x: TensorLike, axis: TensorLike = None, epsilon: float = 1e-12, name: Name = None) -> Tensor:
    with scope(name, "l2_normalize") as name:
        x = convert_to_tensor(x, name="x")
        scale = op("Rsqrt", op("Maximum", reduce_sum(squared_magnitude(x), axis, keepdims=True), epsilon))
        return op("Mul", x, shapes.cast(scale, x.dtype), name=name)


@export("linalg.global_norm")
def global_norm(t_list: Sequence[TensorLike], name: Name = None) -> Tensor:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"The global norm is that of a list of tensors, not of a {type(t_list).__name__}.")
    with scope(name, "global_norm"):
        half = reduce_sum(stack([op("L2Loss", _values_of(t)) for t in t_list if t is not None]))
        return op("Sqrt", half * constant(2.0, half.dtype), name="global_norm")


@export("clip_by_value")
def clip_by_value(t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: Name = None) -> Any:
    with scope(name, "clip_by_value") as name:
        values = _values_of(t, "t")
        clipped = op("Maximum", op("Minimum", values, clip_value_max), clip_value_min, name=name)
        values.shape.assert_is_compatible_with(clipped.shape)
        return _with_values(t, clipped)


@export("clip_by_norm")
def clip_by_norm(t: TensorLike, clip_norm: TensorLike, axes: TensorLike = None, name: Name = None) -> Any:
    with scope(name, "clip_by_norm") as name:
        values = _values_of(t, "t")
        squares = reduce_sum(values * values, axes, keepdims=True)
        # The square root never sees a zero, where its gradient is infinite.
        positive = squares > 0
        length = op("Select", positive, op("Sqrt", op("Select", positive, squares, ones_like(squares))), squares)
        scaled = values * clip_norm
        values.shape.assert_is_compatible_with(scaled.shape)
        return _with_values(t, shapes.identity(scaled / op("Maximum", length, clip_norm), name=name))


@export("clip_by_global_norm")
def clip_by_global_norm(
    t_list: Sequence[TensorLike], clip_norm: TensorLike, use_norm: TensorLike = None, name: Name = None
) -> tuple[list[Any], Tensor]:
    length = global_norm(t_list, name) if use_norm is None else use_norm
    with scope(name, "clip_by_global_norm") as prefix:
        length = length if is_tensor(length) else convert_to_tensor(length)
        scale = clip_norm * op("Minimum", 1.0 / length, constant(1.0, length.dtype) / clip_norm)
        # An infinite norm makes every result NaN, so that the fault shows.
        scale = scale + (length - length)

        def clipped(t: TensorLike, position: int) -> Any:
            values = _values_of(t)
            return _with_values(t, shapes.identity(values * shapes.cast(scale, values.dtype), f"{prefix}_{position}"))

        return [None if t is None else clipped(t, position) for position, t in enumerate(t_list)], length
