"""tf.DType. The numbers are those of TensorFlow's DataType."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

_known: dict[Any, DType] = {}
_by_enum: list[DType | None] = [None] * 24
_BFLOAT16_MAX = float.fromhex("0x1.FEp127")


@export("DType", "dtypes.DType")
class DType:
    """There is one object for each type."""

    name: str
    as_datatype_enum: int
    size: int
    is_bool: builtins.bool
    is_integer: builtins.bool
    is_unsigned: builtins.bool
    is_floating: builtins.bool
    is_complex: builtins.bool
    is_numeric: builtins.bool
    is_numpy_compatible: builtins.bool
    is_quantized = False

    def __new__(cls, type_enum: Any) -> DType:
        return as_dtype(type_enum)

    @property
    def base_dtype(self) -> DType:
        return self

    @property
    def real_dtype(self) -> DType:
        return float32 if self is complex64 else float64 if self is complex128 else self

    @property
    def as_numpy_dtype(self) -> Any:
        if self is bfloat16:
            try:
                import ml_dtypes
            except ImportError:
                return np.float32
            return ml_dtypes.bfloat16
        return np.dtype(self.name).type if self.is_numeric or self.is_bool else np.object_

    @property
    def min(self) -> Any:
        return -_BFLOAT16_MAX if self is bfloat16 else self._range().min

    @property
    def max(self) -> Any:
        return _BFLOAT16_MAX if self is bfloat16 else self._range().max

    @property
    def limits(self) -> tuple[Any, Any]:
        return (0, self.max) if self.is_integer else (0, 1)

    def _range(self) -> Any:
        if not (self.is_integer or self.is_floating):
            raise TypeError(f"{self.name} has no smallest or largest value")
        return (np.iinfo if self.is_integer else np.finfo)(self.as_numpy_dtype)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        if type(other) is DType or other is None:
            return self is other
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


@export("as_dtype", "dtypes.as_dtype")
def as_dtype(type_value: Any) -> DType:
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, np.dtype):
        found = string if type_value.kind in "OSU" else _known.get(type_value.name)
    elif isinstance(type_value, type) and issubclass(type_value, np.generic):
        return as_dtype(np.dtype(type_value))
    elif isinstance(type_value, (str, int, type)):
        found = _known.get(type_value)
    else:
        found = as_dtype(type_value.dtype) if hasattr(type_value, "dtype") else None
    if found is None:
        raise TypeError(f"{type_value!r} does not name a dtype")
    return found


def _define(name: str, number: int, size: int, *aliases: Any) -> DType:
    dtype = object.__new__(DType)
    dtype.name, dtype.as_datatype_enum, dtype.size = name, number, size
    dtype.is_bool = name == "bool"
    dtype.is_integer = "int" in name
    dtype.is_unsigned = name.startswith("uint")
    dtype.is_floating = "float" in name
    dtype.is_complex = "complex" in name
    dtype.is_numeric = dtype.is_integer or dtype.is_floating or dtype.is_complex
    dtype.is_numpy_compatible = name not in ("resource", "variant")
    _by_enum[number] = dtype
    _known.update(dict.fromkeys((name, number, *aliases), dtype))
    return export(name, f"dtypes.{name}")(dtype)


float16 = half = export("half", "dtypes.half")(_define("float16", 19, 2, "half"))
float32 = _define("float32", 1, 4, "float", float)
float64 = double = export("double", "dtypes.double")(_define("float64", 2, 8, "double"))
bfloat16 = _define("bfloat16", 14, 2)
int8 = _define("int8", 6, 1)
int16 = _define("int16", 5, 2)
int32 = _define("int32", 3, 4)
int64 = _define("int64", 9, 8)
uint8 = _define("uint8", 4, 1)
uint16 = _define("uint16", 17, 2)
uint32 = _define("uint32", 22, 4)
uint64 = _define("uint64", 23, 8)
complex64 = _define("complex64", 8, 8)
complex128 = _define("complex128", 18, 16)
string = _define("string", 7, 0, object)
bool = _define("bool", 10, 1, builtins.bool)
resource = _define("resource", 20, 0)
variant = _define("variant", 21, 0)

engine.configure(dtypes=_by_enum, as_dtype=as_dtype)
