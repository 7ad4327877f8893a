"""Slices, masks, gathers and scatters."""

from __future__ import annotations

import builtins
import numbers
from typing import Any

import numpy as np

from tensorflow._impl.core.api import Tensor, Variable, constant, convert_to_tensor, dtypes, is_tensor, op, scope
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import Name, TensorLike, export_op, positive_axis, static_int
from tensorflow._impl.ops.creation import ones_like, range_
from tensorflow._impl.ops.joining import concat, stack

export_op("ScatterNd", "scatter_nd")
for _kind in ("Update", "Add", "Sub", "Max", "Min"):
    export_op(f"TensorScatter{_kind}", f"tensor_scatter_nd_{_kind.lower()}")

_INDEX_DTYPES = ("int16", "int32", "int64")


def _checked_index(index: Any) -> Any:
    if type(index) is int:
        return index
    if isinstance(index, numbers.Integral):
        return int(index)
    dtype = getattr(index, "dtype", None)
    rank = getattr(index.shape, "rank", None) if is_tensor(index) else np.ndim(index) if dtype is not None else None
    if dtype is None or dtype.name not in _INDEX_DTYPES or rank not in (0, None):
        raise TypeError(
            f"An index must be an integer, a slice, `...`, None or an integer scalar tensor, not {index!r}. "
            "To pick several entries, use tf.gather."
        )
    return index


def _slice_bounds(entry: builtins.slice) -> list[Any]:
    """Start, stop and step. If one is a tensor, the others become tensors of its dtype."""
    parts = [
        default if part is None else _checked_index(part)
        for part, default in ((entry.start, 0), (entry.stop, 0), (entry.step, 1))
    ]
    dtype = next((part.dtype for part in parts if isinstance(part, Tensor)), None)
    return [constant(part, dtype) if dtype and isinstance(part, int) else part for part in parts]


def _is_mask(key: Any) -> bool:
    return isinstance(key, bool) or (isinstance(key, (Tensor, np.ndarray)) and key.dtype.name == "bool")


def get_item(tensor: TensorLike, key: Any) -> Tensor:
    """`tensor[key]`."""
    variable = tensor if isinstance(tensor, Variable) else None
    if variable is not None:
        tensor = variable.value()
    if _is_mask(key):
        return boolean_mask(tensor, key)

    bounds = []
    masks = [0] * 5
    no_begin, no_end, ellipsis, new_axis, shrink = range(5)
    for position, entry in enumerate(key if isinstance(key, (tuple, list)) else (key,)):
        bit = 1 << position
        if isinstance(entry, builtins.slice):
            masks[no_begin] |= bit * (entry.start is None)
            masks[no_end] |= bit * (entry.stop is None)
            bounds.append(_slice_bounds(entry))
        elif entry is Ellipsis or entry is None:
            masks[new_axis if entry is None else ellipsis] |= bit
            bounds.append([0, 0, 1])
        else:
            masks[shrink] |= bit
            entry = _checked_index(entry)
            is_unusual = isinstance(entry, Tensor) and entry.dtype != dtypes.int32
            bounds.append([entry, entry + 1, constant(1, entry.dtype) if is_unusual else 1])

    with scope("strided_slice") as name:
        vectors = [stack(list(column)) for column in zip(*bounds)] or [np.zeros(0, np.int32)] * 3
        if bounds and len({vector.dtype for vector in vectors}) > 1:
            widest = max((vector.dtype for vector in vectors), key=lambda dtype: dtype.size)
            vectors = [shapes.cast(vector, widest) for vector in vectors]
        begin, end, strides = vectors
        flags = masks[no_begin], masks[no_end], masks[ellipsis], masks[new_axis], masks[shrink]
        return strided_slice(tensor, begin, end, strides, *flags, variable, name)


@export("strided_slice")
def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Variable | None = None,
    name: Name = None,
) -> Tensor:
    if strides is None:
        strides = ones_like(begin)
    masks = {
        "begin_mask": begin_mask or None,
        "end_mask": end_mask or None,
        "ellipsis_mask": ellipsis_mask or None,
        "new_axis_mask": new_axis_mask or None,
        "shrink_axis_mask": shrink_axis_mask or None,
    }
    result = op("StridedSlice", input_, begin, end, strides, name=name, **masks)
    if var is not None:
        assignment_name = f"{name}_assign" if name else None

        def assign(val: TensorLike, name: Name = None) -> Variable:
            value = convert_to_tensor(val, var.dtype)
            op("ResourceStridedSliceAssign", var, begin, end, strides, value, name=name or assignment_name, **masks)
            return var

        result.assign = assign
    return result


@export("slice")
def slice_(input_: TensorLike, begin: TensorLike, size: TensorLike, name: Name = None) -> Tensor:
    return op("Slice", input_, begin, size, name=name)


@export("gather")
def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: None = None,
    axis: TensorLike = None,
    batch_dims: int = 0,
    name: Name = None,
) -> Tensor:
    if axis is None:
        axis = batch_dims
    if isinstance(params, Variable) and static_int(axis) == 0:
        return params.sparse_read(indices, name=name)
    return op("GatherV2", params, indices, axis, batch_dims=batch_dims or None, name=name)


@export("gather_nd")
def gather_nd(
    params: TensorLike, indices: TensorLike, batch_dims: int = 0, name: Name = None, bad_indices_policy: str = ""
) -> Tensor:
    if bad_indices_policy not in ("", "DEFAULT", "ERROR"):
        raise unsupported("tf.gather_nd(bad_indices_policy='IGNORE')")
    if batch_dims == 0:
        return op("GatherNd", params, indices, name=name)
    with scope(name, "BatchGatherND"):
        indices = convert_to_tensor(indices, name="indices")
        if not 0 < batch_dims < (indices.ndim or 0):
            raise ValueError(f"batch_dims cannot be {batch_dims} for indices of shape {indices.shape}.")
        # Each batch axis becomes one more coordinate.
        sizes = shapes.shape(indices)
        column_shape = concat([sizes[:-1], [1]], 0)
        columns = []
        for axis in range(batch_dims):
            line = shapes.reshape(range_(sizes[axis]), [-1] + [1] * (indices.ndim - axis - 1))
            columns.append(shapes.cast(shapes.broadcast_to(line, column_shape), indices.dtype))
        return op("GatherNd", params, concat([*columns, indices], -1))


@export("where")
def where(condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: Name = None) -> Tensor:
    if x is not None and y is not None:
        return op("SelectV2", condition, x, y, name=name)
    if x is not None or y is not None:
        raise ValueError("tf.where takes both x and y, or neither.")
    with scope(name, "Where") as name:
        return op("Where", convert_to_tensor(condition, dtype_hint=dtypes.bool, name="condition"), name=name)


@export("boolean_mask")
def boolean_mask(tensor: TensorLike, mask: TensorLike, axis: TensorLike = None, name: Name = "boolean_mask") -> Tensor:
    with scope(name, "boolean_mask"):
        tensor = convert_to_tensor(tensor, name="tensor")
        mask = convert_to_tensor(mask, name="mask")
        if not mask.ndim:
            raise ValueError(f"A mask needs a known rank of 1 or more, but its shape is {mask.shape}.")
        first = 0 if axis is None else static_int(axis)
        if first is None:
            raise unsupported("tf.boolean_mask with an axis that only the run knows")
        if first < 0:
            first = positive_axis(first, tensor.ndim)
        last = first + mask.ndim
        tensor.shape[first:last].assert_is_compatible_with(mask.shape)

        count = op("Prod", shapes.shape(tensor)[first:last], [0])
        merged_shape = concat([shapes.shape(tensor)[:first], [count], shapes.shape(tensor)[last:]], 0)
        merged = shapes.reshape(tensor, merged_shape)
        masked_size = tensor.shape[first:last].num_elements()
        merged.set_shape(tensor.shape[:first].concatenate([masked_size]).concatenate(tensor.shape[last:]))
        picks = shapes.squeeze(where(shapes.reshape(mask, [-1])), [1])
        return gather(merged, picks, axis=first)


@export("unravel_index")
def unravel_index(indices: TensorLike, dims: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "UnravelIndex"):
        indices = convert_to_tensor(indices, name="indices")
        dims = convert_to_tensor(dims, indices.dtype, name="dims")
        steps = op("Cumprod", dims, 0, exclusive=True, reverse=True)
        if indices.ndim != 0:
            steps, dims = steps[:, None], dims[:, None]
        return indices // steps % dims
