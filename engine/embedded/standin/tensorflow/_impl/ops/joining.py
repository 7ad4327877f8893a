"""Joining tensors, taking them apart, and copying their elements about."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from tensorflow._impl.core.api import Tensor, convert_to_tensor, dtypes, errors, is_tensor, nest, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import Name, TensorLike, export_op, positive_axis, static_int
from tensorflow._impl.ops.creation import range_

tile = export_op("Tile", "tile")
export_op("ReverseV2", "reverse")
export_op("Roll", "roll")

export_op("DynamicStitch", "dynamic_stitch")


@export("stack")
def stack(values: Any, axis: int = 0, name: Name = "stack") -> Tensor:
    if axis == 0:
        try:
            return convert_to_tensor(values, name=name)
        except (TypeError, ValueError, NotImplementedError):
            pass  # The op explains what is wrong.
    first = values[0]
    rank = len(first.shape) if is_tensor(first) and first.shape.rank is not None else None
    if rank is not None:
        positive_axis(axis, rank + 1)
    return op("Pack", list(values), axis=axis, name=name)


@export("unstack")
def unstack(value: TensorLike, num: int | None = None, axis: int = 0, name: Name = "unstack") -> list[Tensor]:
    if num is None:
        value = convert_to_tensor(value)
        num = None if value.ndim is None else value._dims[positive_axis(axis, value.ndim)]
        if num is None:
            raise ValueError(f"tf.unstack cannot tell how many parts shape {value.shape} has on axis {axis}. Pass num.")
    return op("Unpack", value, num=num, axis=axis, name=name)


@export("concat")
def concat(values: Any, axis: TensorLike, name: Name = "concat") -> Tensor:
    if not isinstance(values, (list, tuple)):
        values = [values]
    if len(values) > 1:
        return op("ConcatV2", values, axis, name=name)
    if not values:
        raise errors.InvalidArgumentError(None, None, "tf.concat needs at least one tensor.")
    with scope(name, "concat") as name:
        convert_to_tensor(axis, dtypes.int32, name="concat_dim")
        return shapes.identity(values[0], name="concat")


@export("split")
def split(
    value: TensorLike,
    num_or_size_splits: TensorLike,
    axis: TensorLike = 0,
    num: int | None = None,
    name: Name = "split",
) -> list[Tensor]:
    if isinstance(num_or_size_splits, numbers.Integral):
        return op("Split", axis, value, num_split=int(num_or_size_splits), name=name)
    sizes = convert_to_tensor(num_or_size_splits)
    if sizes.ndim == 0:
        raise ValueError("The number of parts must be a Python integer, not a scalar tensor.")
    if num is None and (num := sizes._dims[0] if sizes._dims else None) is None:
        raise ValueError(f"tf.split cannot tell how many sizes a tensor of shape {sizes.shape} holds. Pass num.")
    return op("SplitV", value, sizes, axis, num_split=num, name=name)


@export("dynamic_partition")
def dynamic_partition(data: TensorLike, partitions: TensorLike, num_partitions: int, name: Name = None) -> list[Tensor]:
    return op("DynamicPartition", data, partitions, num_partitions=num_partitions, name=name)


@export("pad")
def pad(
    tensor: TensorLike, paddings: TensorLike, mode: str = "CONSTANT", constant_values: TensorLike = 0, name: Name = None
) -> Tensor:
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return op("MirrorPad", tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"The mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if not is_tensor(constant_values) and np.ndim(constant_values) == 0 and not constant_values:
        padded = op("Pad", tensor, paddings, name=name)
    else:
        padded = op("PadV2", tensor, paddings, constant_values, name=name)
    # Axes whose amounts are plain numbers have a known size even if another axis's amounts are tensors.
    if padded.ndim and None in padded._dims and isinstance(paddings, (list, tuple)):
        amounts = [None if any(map(is_tensor, nest.flatten(pair))) else sum(pair) for pair in paddings]
        sizes = padded.op.inputs[0]._dims or ()
        padded.set_shape(
            [None if size is None or more is None else size + more for size, more in zip(sizes, amounts)] or None
        )
    return padded


@export("reverse_sequence")
def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: Name = None,
) -> Tensor:
    return op("ReverseSequence", input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis, name=name)


@export("repeat")
def repeat(input: TensorLike, repeats: TensorLike, axis: int | None = None, name: Name = None) -> Tensor:
    if axis is None:
        input, axis = shapes.reshape(input, [-1]), 0
    with scope(name, "Repeat"):
        input = convert_to_tensor(input, name="data")
        repeats = shapes.cast(convert_to_tensor(repeats, name="repeats"), dtypes.int32)
        if (repeats.ndim or 0) > 1:
            raise ValueError(f"repeats must be a scalar or a vector, but its shape is {repeats.shape}.")
        if input.ndim == 0:
            input = shapes.expand_dims(input, 0)
        axis = positive_axis(axis, input.ndim)
        length = shapes.shape(input)[axis]
        if repeats.shape.num_elements() == 1:
            each = shapes.reshape(repeats, [])
            if (static_int(each) or 0) < 0:
                raise errors.InvalidArgumentError(
                    None, None, "An element cannot be repeated a negative number of times."
                )
            sources = range_(length * each) // op("Maximum", each, 1)
        else:
            input.shape[axis : axis + 1].assert_is_compatible_with(repeats.shape)
            ends = op("Cumsum", shapes.broadcast_to(repeats, [length]), 0)
            positions = range_(op("Sum", repeats, 0))
            sources = op("UpperBound", ends[None], positions[None])[0]
            sources.set_shape([None])
        # Counted from the end, even the first axis gets a dense gradient.
        return op("GatherV2", input, sources, axis - shapes.rank(input) if input.ndim is None else axis - input.ndim)
