"""Acts on a module once the script has imported it. Importing it ourselves would come before the script's settings."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from typing import Any


class _ImportHook:
    def __init__(self, module: str, act: Callable[[Any], None]) -> None:
        self._module = module
        self._act = act

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._module:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: Any) -> None:
            execute(module)
            self._act(module)

        spec.loader.exec_module = execute_and_act
        return spec


def after_import(module: str, act: Callable[[Any], None]) -> None:
    sys.meta_path.insert(0, _ImportHook(module, act))
