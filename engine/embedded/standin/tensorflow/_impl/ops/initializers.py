"""The initializers of core TensorFlow. Those of Keras need the `tensorflow` backend."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorflow._impl.core.api import Tensor, as_shape, constant, dtypes
from tensorflow._impl.exports import export
from tensorflow._impl.ops import creation, random, stateless
from tensorflow._impl.ops.arguments import DTypeLike, TensorLike


class Initializer:
    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        return cls(**{key: value for key, value in config.items() if key != "dtype"})


@export("zeros_initializer")
class Zeros(Initializer):
    def __call__(self, shape: TensorLike, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return creation.zeros(shape, dtype)


@export("ones_initializer")
class Ones(Initializer):
    def __call__(self, shape: TensorLike, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return creation.ones(shape, dtype)


@export("constant_initializer")
class Constant(Initializer):
    def __init__(self, value: Any = 0) -> None:
        if not (np.isscalar(value) or isinstance(value, (list, tuple, np.ndarray))):
            raise TypeError(f"A constant initializer takes a number, a list or an array, not a {type(value).__name__}.")
        self.value = value

    def __call__(self, shape: TensorLike, dtype: DTypeLike = None) -> Tensor:
        return constant(self.value, dtype, as_shape(shape))


@export("random_uniform_initializer")
class RandomUniform(Initializer):
    def __init__(self, minval: TensorLike = -0.05, maxval: TensorLike = 0.05, seed: int | None = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: TensorLike, dtype: DTypeLike = dtypes.float32) -> Tensor:
        if self.seed is None:
            return random.uniform(shape, self.minval, self.maxval, dtype)
        return stateless.stateless_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)


@export("random_normal_initializer")
class RandomNormal(Initializer):
    def __init__(self, mean: TensorLike = 0.0, stddev: TensorLike = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: TensorLike, dtype: DTypeLike = dtypes.float32) -> Tensor:
        if self.seed is None:
            return random.normal(shape, self.mean, self.stddev, dtype)
        return stateless.stateless_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)
