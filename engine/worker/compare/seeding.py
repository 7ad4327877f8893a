"""Starts both runs from the same random state, or weights drawn with no seed would make every result differ."""

from __future__ import annotations

import importlib.util
import random
import sys
from typing import Any

from ..observer import Observer


class SharedSeed(Observer):
    """Each generator is seeded as it is imported, so a seed that the script sets comes later, and wins."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        random.seed(seed)
        # Importing NumPy here would come before the script has set its thread count.
        sys.meta_path.insert(0, self)

    def tensorflow_imported(self, tensorflow: Any) -> None:
        tensorflow.random.set_seed(self._seed)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "numpy.random":
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_seed(module: Any) -> None:
            execute(module)
            self._seed_numpy(module)

        spec.loader.exec_module = execute_and_seed
        return spec

    def _seed_numpy(self, module: Any) -> None:
        module.seed(self._seed)
        seeds, make = random.Random(self._seed), module.default_rng

        def default_rng(seed: Any = None) -> Any:
            return make(seeds.getrandbits(64) if seed is None else seed)

        module.default_rng = default_rng
