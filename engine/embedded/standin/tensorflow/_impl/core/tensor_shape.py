"""tf.TensorShape."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from . import errors


def _dimension(size: Any) -> int | None:
    if size is None:
        return None
    try:
        size = operator.index(size)
    except (TypeError, AttributeError):
        raise TypeError(f"a dimension is an integer or None, not {size!r}") from None
    if size < 0:
        raise ValueError(f"a dimension cannot be {size}")
    return size


@export("TensorShape")
class TensorShape:
    __slots__ = ("_dims", "__weakref__")
    _dims: Any  # A tuple with None for unknown sizes, or None for an unknown rank.

    def __init__(self, dims: Any) -> None:
        if dims is None or isinstance(dims, TensorShape):
            self._dims = None if dims is None else dims._dims
        elif hasattr(dims, "unknown_rank"):
            self._dims = None if dims.unknown_rank else tuple(None if d.size < 0 else d.size for d in dims.dim)
        else:
            try:
                sizes = iter(dims)
            except TypeError:
                sizes = iter((dims,))
            self._dims = tuple(map(_dimension, sizes))

    @property
    def rank(self) -> Any:
        return None if self._dims is None else len(self._dims)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self._dims is None else [Dimension(size) for size in self._dims]

    def _known(self, purpose: str) -> tuple[Any, ...]:
        if self._dims is None:
            raise errors.breaking("unknown_rank", ValueError(f"a shape of unknown rank has no {purpose}"))
        return self._dims

    def as_list(self) -> list[Any]:
        return list(self._known("list of dimensions"))

    def __len__(self) -> int:
        return len(self._known("length"))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._known("dimensions to iterate over"))

    def __bool__(self) -> bool:
        return self._dims is not None

    def __getitem__(self, key: Any) -> Any:
        if self._dims is not None:
            return TensorShape(self._dims[key]) if isinstance(key, slice) else self._dims[key]
        if not isinstance(key, slice):
            return None
        if key.step is not None:
            raise ValueError("a shape of unknown rank cannot be sliced with a step")
        start = key.start or 0
        return TensorShape(None if key.stop is None or start < 0 or key.stop < 0 else [None] * (key.stop - start))

    def is_fully_defined(self) -> bool:
        return self._dims is not None and None not in self._dims

    def num_elements(self) -> Any:
        return math.prod(self._dims) if self.is_fully_defined() else None

    def concatenate(self, other: Any) -> TensorShape:
        other = as_shape(other)
        return TensorShape(None if self._dims is None or other._dims is None else self._dims + other._dims)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def is_compatible_with(self, other: Any) -> bool:
        mine, theirs = self._dims, as_shape(other)._dims
        if mine is None or theirs is None or mine == theirs:
            return True
        return len(mine) == len(theirs) and all(a is None or b is None or a == b for a, b in zip(mine, theirs))

    def is_subtype_of(self, other: Any) -> bool:
        if not isinstance(other, TensorShape):
            return False
        mine, theirs = self._dims, other._dims
        if theirs is None or mine == theirs:
            return True
        return mine is not None and len(mine) == len(theirs) and all(b is None or a == b for a, b in zip(mine, theirs))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        other = as_shape(other)
        if self._dims is None or self.rank != other.rank:
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(self._dims, other._dims)])

    def most_specific_common_supertype(self, others: Sequence[Any]) -> TensorShape | None:
        shape = self
        for other in others:
            if not isinstance(other, TensorShape):
                return None
            shape = shape.most_specific_compatible_shape(other)
        return shape

    def merge_with(self, other: Any) -> TensorShape:
        other = as_shape(other)
        self.assert_is_compatible_with(other)
        if self._dims is None or other._dims is None:
            return other if self._dims is None else self
        return TensorShape([b if a is None else a for a, b in zip(self._dims, other._dims)])

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"the shapes {self} and {as_shape(other)} are incompatible")

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"the shape {self} is not fully defined")

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def assert_same_rank(self, other: Any) -> None:
        if as_shape(other):
            self.with_rank(as_shape(other).rank)

    def with_rank(self, rank: int) -> TensorShape:
        if self.rank not in (None, rank):
            raise ValueError(f"the shape {self} must have rank {rank}")
        return self or TensorShape([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self and self.rank < rank:
            raise ValueError(f"the shape {self} must have a rank of at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self and self.rank > rank:
            raise ValueError(f"the shape {self} must have a rank of at most {rank}")
        return self

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == as_shape(other)._dims
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)


class Dimension:
    """An item of `TensorShape.dims`."""

    def __init__(self, value: int | None) -> None:
        self.value = value

    def __index__(self) -> Any:
        return self.value

    def __eq__(self, other: object) -> bool:
        return self.value is not None and self.value == getattr(other, "value", other)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"


def as_shape(shape: Any) -> TensorShape:
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


engine.configure(tensor_shape=TensorShape, as_shape=as_shape)
