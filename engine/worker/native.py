"""Loads engine/probe_native, which any CPython of 3.9 or later can, without a trace in `sys.modules` or `sys.path`.

Its hooks read the attributes that classes here name in `__slots__`.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

from .errors import WORKER_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _load() -> Any:
    if sys.implementation.name != "cpython" or "t" in sys.abiflags:
        raise SystemExit(f"tfscope: {sys.executable} is no standard build of CPython. Name one with --python.")
    path = os.path.join(os.path.dirname(WORKER_FOLDER.rstrip("/")), "native", "tfscope_probe.abi3.so")
    loader = ExtensionFileLoader("tfscope_probe", path)
    module = loader.create_module(ModuleSpec(loader.name, loader, origin=path))
    sys.modules.pop(loader.name, None)
    return module


native = _load()
