"""Loads the native hooks of engine/xla_hooks into TensorFlow's library, and reads the compilations that they keep."""

from __future__ import annotations

import ctypes
import os
import re
from typing import NamedTuple

# How TensorFlow spells an argument of a signature: by its shape, or as a constant.
ARGUMENT = re.compile(
    r",(\w+) \[([\d,]*)\]|; Tensor<type: (\w+) shape: \[([\d,]*)\] values: ?(.*?)>(?=,\w+ \[|; Tensor<|\Z)", re.DOTALL
)


class Argument(NamedTuple):
    dtype: str  # As C++ spells it: "float".
    shape: list[int]
    values: str | None  # Only for a constant.


class NativeCompilation(ctypes.Structure):
    """A view of the hooks' own record, in which `runs` goes on growing."""

    _fields_ = (
        ("start_ns", ctypes.c_int64),
        ("end_ns", ctypes.c_int64),
        ("thread", ctypes.c_int64),
        ("runs", ctypes.c_int64),
        ("name_hash", ctypes.c_uint64),
        ("name", ctypes.c_char_p),
        ("arguments", ctypes.c_char_p),
    )

    def program(self) -> str:
        return self.name.decode(errors="replace")

    def read_arguments(self) -> list[Argument]:
        found = []
        for match in ARGUMENT.finditer(self.arguments.decode(errors="replace")):
            sizes = match[2] or match[4] or ""
            found.append(Argument(match[1] or match[3], [int(size) for size in sizes.split(",") if size], match[5]))
        return found


class XlaHooks:
    def __init__(self, library_folder: str) -> None:
        """Raises OSError, with the reason, if compilations cannot be watched."""
        self._native = ctypes.CDLL(os.path.join(library_folder, "native", "libtfscope_xla_hooks.so"))
        self._native.tfscopeAttach.restype = ctypes.c_bool
        self._native.tfscopeCompilation.argtypes = [ctypes.c_uint64]
        self._native.tfscopeCompilation.restype = ctypes.POINTER(NativeCompilation)
        if not self._native.tfscopeAttach():
            raise OSError("this build of TensorFlow has no place for tfscope's hooks")
        self.count = ctypes.c_uint64.in_dll(self._native, "tfscopeCompilationCount")
        self.count_address = ctypes.addressof(self.count)

    def detach(self) -> None:
        self._native.tfscopeDetach()

    def compilation(self, index: int) -> NativeCompilation:
        return self._native.tfscopeCompilation(index).contents
