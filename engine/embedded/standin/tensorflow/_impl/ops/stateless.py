"""Random ops that are functions of a seed, and generators, which keep their state in a variable. All use Philox."""

from __future__ import annotations

import enum
import os
from typing import Any, Callable

import numpy as np

from tensorflow._impl.core.api import Tensor, Variable, constant, convert_to_tensor, dtypes, init_scope, op, scope
from tensorflow._impl.exports import export, lacks, unsupported
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike
from tensorflow._impl.ops.arithmetic import add
from tensorflow._impl.ops.joining import concat, stack
from tensorflow._impl.ops.random import scaled_normal, shape_tensor, uniform_bounds

# The key, the counter and the algorithm: the last three inputs of the stateless ops.
Position = tuple[Tensor, Tensor, int]


@export("random.Algorithm", "random.experimental.Algorithm")
class Algorithm(enum.Enum):
    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def _algorithm_number(alg: Any) -> int:
    if isinstance(alg, str):
        name = alg.upper().replace("AUTOSELECT", "AUTO_SELECT")
        if name not in Algorithm.__members__:
            raise ValueError(f"There is no random algorithm called {alg!r}.")
        alg = Algorithm[name]
    chosen = Algorithm.AUTO_SELECT if alg is None else Algorithm(alg)
    if chosen is Algorithm.THREEFRY:
        raise unsupported("the ThreeFry random algorithm")
    return chosen.value


def _position_of_seed(seed: TensorLike, alg: Any) -> Position:
    key, counter = op("StatelessRandomGetKeyCounter", seed)
    return key, counter, _algorithm_number(alg)


def _uniform_at(
    locate: Callable[[], Position], sizes: Tensor, minval: TensorLike, maxval: TensorLike, dtype: DTypeLike, name: Name
) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    if dtype.is_integer and minval is None and maxval is None:
        return op("StatelessRandomUniformFullIntV2", sizes, *locate(), dtype=dtype, name=name)
    low, high = uniform_bounds(minval, maxval, dtype)
    if dtype.is_integer:
        return op("StatelessRandomUniformIntV2", sizes, *locate(), low, high, name=name)
    return add(op("StatelessRandomUniformV2", sizes, *locate(), dtype=dtype) * (high - low), low, name=name)


@export("random.stateless_uniform")
def stateless_uniform(
    shape: TensorLike,
    seed: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    name: Name = None,
    alg: Any = "auto_select",
) -> Tensor:
    with scope(name, "stateless_random_uniform") as name:
        sizes = shape_tensor(shape)
        return _uniform_at(lambda: _position_of_seed(seed, alg), sizes, minval, maxval, dtype, name)


def _stateless_bell(op_name: str, public_name: str, node_name: str) -> Callable[..., Tensor]:
    def draw(
        shape: TensorLike,
        seed: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: Name = None,
        alg: Any = "auto_select",
    ) -> Tensor:
        with scope(name, node_name) as name:
            sizes = shape_tensor(shape)
            return scaled_normal(
                lambda: op(op_name, sizes, *_position_of_seed(seed, alg), dtype=dtype), mean, stddev, dtype, name
            )

    draw.__name__ = draw.__qualname__ = public_name
    return export(f"random.{public_name}")(draw)


stateless_normal = _stateless_bell("StatelessRandomNormalV2", "stateless_normal", "stateless_random_normal")
_stateless_bell("StatelessTruncatedNormalV2", "stateless_truncated_normal", "stateless_truncated_normal")


@export("random.stateless_categorical")
def stateless_categorical(
    logits: TensorLike, num_samples: TensorLike, seed: TensorLike, dtype: DTypeLike = dtypes.int64, name: Name = None
) -> Tensor:
    with scope(name, "stateless_categorical"):
        return op(
            "StatelessMultinomial", convert_to_tensor(logits, name="logits"), num_samples, seed, output_dtype=dtype
        )


@export("random.experimental.stateless_shuffle")
def stateless_shuffle(value: TensorLike, seed: TensorLike, alg: Any = "auto_select", name: Name = None) -> Tensor:
    with scope(name, "stateless_shuffle"):
        return op("StatelessShuffle", value, *_position_of_seed(seed, alg))


@export("random.split", "random.experimental.stateless_split")
def split(seed: TensorLike, num: TensorLike = 2, alg: Any = "auto_select") -> Tensor:
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


@export("random.fold_in", "random.experimental.stateless_fold_in")
def fold_in(seed: TensorLike, data: TensorLike, alg: Any = "auto_select") -> Tensor:
    data = convert_to_tensor(data)
    return stack([stateless_uniform([], seed, None, None, data.dtype, alg=alg), data])


@export("random.create_rng_state", "random.experimental.create_rng_state")
def create_rng_state(seed: Any, alg: Any) -> np.ndarray:
    """Two words of counter and one of key. An integer fills them from the first, and a short list from the last."""
    _algorithm_number(alg)
    words = [seed >> shift for shift in (0, 64, 128)] if isinstance(seed, int) else [int(word) for word in seed][:3]
    return np.array([0] * (3 - len(words)) + [word % 2**64 for word in words], np.uint64).view(np.int64)


@export("random.Generator", "random.experimental.Generator")
class Generator:
    def __init__(self, copy_from: Generator | None = None, state: TensorLike = None, alg: Any = None) -> None:
        if copy_from is not None:
            state, alg = copy_from.state.read_value(), copy_from.algorithm
        elif state is None or alg is None:
            raise ValueError("A generator needs another to copy, or both a state and an algorithm.")
        self._alg = _algorithm_number(alg)
        self._state_var = (
            state if isinstance(state, Variable) else Variable(self._as_state(state), trainable=False, name="StateVar")
        )

    def _trackable_children(self) -> dict[str, Variable]:
        return {"_state_var": self._state_var}

    @staticmethod
    def _as_state(state: TensorLike) -> Tensor:
        state = shapes.cast(convert_to_tensor(state, dtype_hint=dtypes.int64), dtypes.int64)
        state.shape.assert_is_compatible_with([3])
        return state

    @classmethod
    def from_state(cls, state: TensorLike, alg: Any) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        return cls(state=create_rng_state(seed, alg), alg=alg or Algorithm.PHILOX)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        return cls.from_seed(int.from_bytes(os.urandom(24), "little"), alg)

    @classmethod
    def from_key_counter(cls, key: TensorLike, counter: TensorLike, alg: Any) -> Generator:
        return cls(state=cls._joined(key, counter), alg=alg)

    @staticmethod
    def _joined(key: TensorLike, counter: TensorLike) -> Tensor:
        return concat([shapes.cast(counter, dtypes.int64), [shapes.cast(key, dtypes.int64)]], 0)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def algorithm(self) -> int:
        return self._alg

    @property
    def key(self) -> Tensor:
        return self._state_var[-1]

    def reset(self, state: TensorLike) -> None:
        self._state_var.assign(self._as_state(state))

    def reset_from_seed(self, seed: Any) -> None:
        self.reset(create_rng_state(seed, self._alg))

    def reset_from_key_counter(self, key: TensorLike, counter: TensorLike) -> None:
        self.reset(self._joined(key, counter))

    def skip(self, delta: TensorLike) -> Tensor:
        """Moves on by enough for `delta` numbers, and returns the state as it was."""
        return op("RngReadAndSkip", self._state_var, self._alg, shapes.cast(delta, dtypes.uint64))

    def _reserve(self, sizes: Tensor) -> Position:
        words = op("Bitcast", self.skip(op("Prod", sizes, constant([0]))), type=dtypes.uint64)
        return words[2:3], words[:2], self._alg

    def _bell(
        self, op_name: str, shape: TensorLike, mean: TensorLike, stddev: TensorLike, dtype: DTypeLike, name: Name
    ) -> Tensor:
        sizes = shape_tensor(shape)
        return scaled_normal(lambda: op(op_name, sizes, *self._reserve(sizes), dtype=dtype), mean, stddev, dtype, name)

    def normal(
        self,
        shape: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: Name = None,
    ) -> Tensor:
        with scope(name, "stateful_normal") as name:
            return self._bell("StatelessRandomNormalV2", shape, mean, stddev, dtype, name)

    def truncated_normal(
        self,
        shape: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: Name = None,
    ) -> Tensor:
        with scope(name, "truncated_normal") as name:
            return self._bell("StatelessTruncatedNormalV2", shape, mean, stddev, dtype, name)

    def uniform(
        self,
        shape: TensorLike,
        minval: TensorLike = 0,
        maxval: TensorLike = None,
        dtype: DTypeLike = dtypes.float32,
        name: Name = None,
    ) -> Tensor:
        with scope(name, "stateful_uniform") as name:
            sizes = shape_tensor(shape)
            return _uniform_at(lambda: self._reserve(sizes), sizes, minval, maxval, dtype, name)

    def uniform_full_int(self, shape: TensorLike, dtype: DTypeLike = dtypes.uint64, name: Name = None) -> Tensor:
        return self.uniform(shape, None, None, dtype, name)

    def make_seeds(self, count: int = 1) -> Tensor:
        keys = self.uniform_full_int([count], dtypes.int64)
        return stack([keys, op("ZerosLike", keys)])

    def split(self, count: int = 1) -> list[Generator]:
        keys = self.uniform_full_int([count], dtypes.int64)
        return [Generator.from_key_counter(keys[index], [0, 0], self._alg) for index in range(count)]


_global_generator: Generator | None = None


@export("random.set_global_generator", "random.experimental.set_global_generator")
def set_global_generator(generator: Generator) -> None:
    global _global_generator
    _global_generator = generator


@export("random.get_global_generator", "random.experimental.get_global_generator")
def get_global_generator() -> Generator:
    global _global_generator
    if _global_generator is None:
        with init_scope():
            _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


lacks(Generator, "tf.random.Generator", "binomial")
