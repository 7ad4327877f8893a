"""Starts all runs from the same random state, or weights drawn with no seed would make every result differ."""

from __future__ import annotations

import random
from typing import Any

from ..observer import Observer
from .imports import after_import


class SharedSeed(Observer):
    """Each generator is seeded as it is imported, so a seed that the script sets comes later, and wins."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        random.seed(seed)
        # Importing NumPy here would come before the script has set its thread count.
        after_import("numpy.random", self._seed_numpy)

    def tensorflow_imported(self, tensorflow: Any) -> None:
        tensorflow.random.set_seed(self._seed)

    def _seed_numpy(self, module: Any) -> None:
        module.seed(self._seed)
        seeds, make = random.Random(self._seed), module.default_rng

        def default_rng(seed: Any = None) -> Any:
            return make(seeds.getrandbits(64) if seed is None else seed)

        module.default_rng = default_rng
