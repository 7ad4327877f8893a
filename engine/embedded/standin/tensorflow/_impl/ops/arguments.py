"""What the modules of the op API share."""

from __future__ import annotations

from typing import Any, Callable, Optional

from tensorflow._impl.core.api import Tensor, get_static_value, is_tensor, raw
from tensorflow._impl.exports import export

# A tensor, a variable, or anything that converts to a tensor.
TensorLike = Any
# A tf.DType, or anything that tf.as_dtype takes.
DTypeLike = Any
Name = Optional[str]


def export_op(op_name: str, *names: str) -> Callable[..., Tensor]:
    """Exports an op that needs no wrapper, so that calling it costs no Python frame. `name` follows its inputs."""
    return export(*names)(raw(op_name, names[0].rpartition(".")[2]))


def static_int(value: TensorLike) -> int | None:
    """The value of an integer argument, unless only the run can tell."""
    known = get_static_value(value) if is_tensor(value) else value
    return None if known is None else int(known)


def positive_axis(axis: int, rank: int | None) -> int:
    if rank is None:
        if axis < 0:
            raise ValueError(f"Axis {axis} counts from the end, which needs a tensor of known rank.")
        return axis
    if not -rank <= axis < rank:
        raise ValueError(f"Axis {axis} does not exist in a tensor of rank {rank}.")
    return axis % rank
