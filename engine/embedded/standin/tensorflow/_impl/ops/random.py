"""Random ops whose state is hidden, and the seeds that they take. The same seeds give TensorFlow's numbers."""

from __future__ import annotations

import random
import weakref
from typing import Any, Callable

from tensorflow._impl.core.api import Tensor, convert_to_tensor, current_graph, dtypes, init_scope, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike
from tensorflow._impl.ops.arithmetic import add

_LARGEST_SEED = 2**31 - 1
_SEED_WHEN_NO_GLOBAL_ONE = 87654321


class _Seeds:
    """The global seed, and where ops that have no seed of their own get one."""

    def __init__(self) -> None:
        self.global_seed: int | None = None
        self.eager_source = random.Random()
        self.ops_seeded_in_graph: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def next_op_seed(self, graph: Any) -> int:
        if graph is None:
            return self.eager_source.randint(0, _LARGEST_SEED)
        count = self.ops_seeded_in_graph.get(graph, 0)
        self.ops_seeded_in_graph[graph] = count + 1
        return count


_seeds = _Seeds()


def seed_attrs(seed: int | None) -> dict[str, Any]:
    """The attributes that seed one use of a random op."""
    graph = current_graph()
    if graph is not None and engine.recorder:
        engine.recorder.notify("seed_read")
    if seed is None and _seeds.global_seed is None:
        return {}
    first = _SEED_WHEN_NO_GLOBAL_ONE if _seeds.global_seed is None else _seeds.global_seed % _LARGEST_SEED
    second = (_seeds.next_op_seed(graph) if seed is None else int(seed)) % _LARGEST_SEED
    # Two zeros would mean no seed at all.
    attrs: dict[str, Any] = {"seed": first, "seed2": second if first or second else _LARGEST_SEED}
    # Eager calls with equal seeds continue one stream, while each node of a graph has its own.
    if graph is not None or seed is None:
        attrs["_stream"] = object()
    return attrs


@export("random.set_seed")
def set_seed(seed: int | None) -> None:
    seed = None if seed is None else int(seed)
    if engine.recorder:
        engine.recorder.notify("seed_changing", _seeds.global_seed, seed)
    _seeds.global_seed = seed
    _seeds.eager_source = random.Random(_seeds.global_seed)
    with init_scope():
        op("_ResetRandomStreams")


def shape_tensor(shape: TensorLike) -> Tensor:
    return convert_to_tensor(
        shape, dtypes.int32 if isinstance(shape, (list, tuple)) and not shape else None, name="shape"
    )


def scaled_normal(
    draw: Callable[[], Tensor], mean: TensorLike, stddev: TensorLike, dtype: DTypeLike, name: Name
) -> Tensor:
    mean, stddev = convert_to_tensor(mean, dtype, name="mean"), convert_to_tensor(stddev, dtype, name="stddev")
    return add(draw() * stddev, mean, name=name)


def uniform_bounds(minval: TensorLike, maxval: TensorLike, dtype: dtypes.DType) -> tuple[Tensor, Tensor]:
    if not (dtype.is_floating or dtype.is_integer and dtype.size >= 4):
        raise ValueError(f"Uniform numbers are floats, or integers of 32 or 64 bits, not {dtype.name}.")
    if maxval is None and dtype.is_integer:
        raise ValueError("Uniform integers need a maxval.")
    return convert_to_tensor(minval, dtype, name="min"), convert_to_tensor(
        1 if maxval is None else maxval, dtype, name="max"
    )


@export("random.normal")
def normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    with scope(name, "random_normal") as name:
        sizes = shape_tensor(shape)
        return scaled_normal(
            lambda: op("RandomStandardNormal", sizes, dtype=dtype, **seed_attrs(seed)), mean, stddev, dtype, name
        )


@export("random.truncated_normal")
def truncated_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    with scope(name, "truncated_normal") as name:
        sizes = shape_tensor(shape)
        return scaled_normal(
            lambda: op("TruncatedNormal", sizes, dtype=dtype, **seed_attrs(seed)), mean, stddev, dtype, name
        )


@export("random.uniform")
def uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    with scope(name, "random_uniform") as name:
        sizes = shape_tensor(shape)
        from_zero = isinstance(minval, int) and minval == 0
        if from_zero and dtype.is_floating and (maxval is None or isinstance(maxval, int) and maxval == 1):
            return op("RandomUniform", sizes, dtype=dtype, **seed_attrs(seed))
        low, high = uniform_bounds(minval, maxval, dtype)
        if dtype.is_integer:
            return op("RandomUniformInt", sizes, low, high, name=name, **seed_attrs(seed))
        unit = op("RandomUniform", sizes, dtype=dtype, **seed_attrs(seed))
        return op("Mul", unit, high) if from_zero else add(unit * (high - low), low, name=name)


@export("random.shuffle")
def shuffle(value: TensorLike, seed: int | None = None, name: Name = None) -> Tensor:
    return op("RandomShuffle", value, name=name, **seed_attrs(seed))


@export("random.categorical")
def categorical(
    logits: TensorLike, num_samples: TensorLike, dtype: DTypeLike = None, seed: int | None = None, name: Name = None
) -> Tensor:
    with scope(name, "categorical"):
        logits = convert_to_tensor(logits, name="logits")
        return op("Multinomial", logits, num_samples, output_dtype=dtype, **seed_attrs(seed))
