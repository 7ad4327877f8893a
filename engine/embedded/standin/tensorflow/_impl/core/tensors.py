"""The methods of tensors that need no speed, and conversion of the objects that the engine does not know."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from . import dtypes, errors
from .native_methods import extend
from .tensor_shape import TensorShape

Tensor: Any = export("Tensor")(engine.Tensor)
EagerTensor: Any = engine.EagerTensor
SymbolicTensor: Any = engine.SymbolicTensor

# TensorFlow sees through these ops only. The engine can work out more, which its shape rules use.
_STATICALLY_READ = frozenset(
    "Const Shape Size Rank Range Cast Concat ConcatV2 Pack Unpack Split Fill Equal GreaterEqual StopGradient Identity "
    "CheckNumericsV2".split()
)

_conversions: dict[type, Callable[[Any, Any, Any], Any]] = {}


class Reference:
    """Makes a tensor or variable hashable, by identity."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def deref(self) -> Any:
        return self._wrapped

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._wrapped is other._wrapped

    def __hash__(self) -> int:
        return id(self._wrapped)

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._wrapped!r}>"


@extend(engine.Tensor, engine.VariableBase)
class _SharedMethods:
    __array_priority__ = 100

    def get_shape(self: Any) -> TensorShape:
        return self.shape

    def ref(self) -> Reference:
        return Reference(self)

    experimental_ref = ref

    def __round__(self, ndigits: int | None = None) -> NoReturn:
        raise AttributeError("round() does not work on tensors. Use tf.round")


@extend(engine.Tensor, engine.EagerTensor, engine.SymbolicTensor, engine.VariableBase)
class _Unhashable:
    def __hash__(self) -> NoReturn:
        error = TypeError(
            "tensors and variables are unhashable, because == compares their elements. Use .ref() as a key"
        )
        raise errors.breaking("tensor_as_value", error, self) if type(self) is engine.SymbolicTensor else error


def _refuse_in_graph(rule: str, tensor: Any, use: str) -> NoReturn:
    raise errors.breaking(
        rule,
        errors.OperatorNotAllowedInGraphError(
            f"a symbolic tensor cannot be {use}, because it has no value until the graph runs. Let AutoGraph convert "
            "this code, by writing it in a function whose source is available, or use tf.cond and tf.while_loop"
        ),
        tensor,
    )


def format_elements(tensor: Any, as_repr: bool) -> str:
    if not tensor.dtype.is_numpy_compatible:
        return f"<{tensor.dtype.name}>"
    array = tensor.numpy()
    text = repr(array.item() if isinstance(array, np.generic) else array) if as_repr else str(array)
    return "\n" + text if "\n" in text else text


@extend(engine.EagerTensor)
class _EagerMethods:
    @property
    def device(self) -> str:
        return f"/job:localhost/replica:0/task:0/device:{'GPU' if engine.is_on_gpu(self) else 'CPU'}:0"

    backing_device = device

    def __array__(self: Any, dtype: Any = None, copy: Any = None) -> Any:
        if self.dtype is dtypes.string:
            array = np.array(self._strings, dtype=object).reshape(self._dims)
        elif self.dtype is dtypes.bfloat16:
            with engine.GraphEntry():
                array = np.array(engine.op("Cast", self, DstT=dtypes.float32), dtypes.bfloat16.as_numpy_dtype)
        elif self.dtype.is_numpy_compatible:
            array = np.array(memoryview(self))
        else:
            raise errors.InvalidArgumentError(None, None, f"a tensor of {self.dtype.name} has no NumPy form")
        return array if dtype is None else array.astype(dtype)

    def numpy(self: Any) -> Any:
        array = self.__array__()
        return array if array.ndim else array[()]

    def __len__(self: Any) -> int:
        if not self._dims:
            raise TypeError("a scalar tensor has no length")
        return self._dims[0]

    def __iter__(self: Any) -> Iterator[Any]:
        if not self._dims:
            raise TypeError("a scalar tensor cannot be iterated over")
        return map(self.__getitem__, range(self._dims[0]))

    def __reversed__(self: Any) -> Iterator[Any]:
        return map(self.__getitem__, reversed(range(len(self))))

    def _only_element(self: Any) -> Any:
        array = self.__array__()
        if array.size != 1:
            raise TypeError(f"a tensor of shape {self.shape} is not one number")
        return array.item()

    def __int__(self) -> int:
        return int(self._only_element())

    def __float__(self) -> float:
        return float(self._only_element())

    def __complex__(self) -> complex:
        return complex(self._only_element())

    def __index__(self) -> int:
        return self.numpy().__index__()

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification)

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return engine.constant, (self.numpy(), self.dtype)

    def __str__(self: Any) -> str:
        return f"tf.Tensor({format_elements(self, False)}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self: Any) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={format_elements(self, True)}>"


@extend(engine.SymbolicTensor)
class _SymbolicMethods:
    @property
    def name(self: Any) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self: Any) -> str:
        return self.op.device

    @property
    def numpy(self) -> NoReturn:
        error = AttributeError("'SymbolicTensor' object has no attribute 'numpy'")
        raise errors.breaking("tensor_as_array", error, self)

    def consumers(self: Any) -> list[Any]:
        return [node for node in self.graph.get_operations() for tensor in node.inputs if tensor is self]

    def __bool__(self) -> NoReturn:
        _refuse_in_graph("tensor_as_bool", self, "used as a Python bool")

    def __iter__(self) -> NoReturn:
        _refuse_in_graph("tensor_iterated", self, "iterated over")

    def __len__(self) -> NoReturn:
        raise errors.breaking(
            "tensor_as_value",
            TypeError(f"the symbolic tensor {self.name} has no length. Use x.shape[0] or tf.shape(x)[0]"),
            self,
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise errors.breaking(
            "tensor_as_array",
            NotImplementedError(
                f"the symbolic tensor {self.name} has no value for NumPy to work on. Use TensorFlow's ops in a traced "
                "function, or wrap the call in tf.numpy_function"
            ),
            self,
        )

    def __copy__(self) -> Any:
        return self

    def __str__(self: Any) -> str:
        shape = "" if self._dims is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self: Any) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


@export("is_tensor")
def is_tensor(x: Any) -> bool:
    return isinstance(x, (engine.Tensor, engine.VariableBase)) or getattr(type(x), "_counts_as_tensor", False)


@export("is_symbolic_tensor")
def is_symbolic_tensor(tensor: Any) -> bool:
    return type(tensor) is SymbolicTensor


@export("get_static_value")
def get_static_value(tensor: Any, partial: bool = False) -> Any:
    if type(tensor) is EagerTensor:
        return tensor.numpy() if tensor.dtype.is_numpy_compatible else None
    if type(tensor) is not SymbolicTensor:
        return None if is_tensor(tensor) else tensor
    if partial and tensor.op.type == "Pack":
        return np.array([get_static_value(part, True) for part in tensor.op.inputs])
    value = engine.static_value(tensor) if _is_statically_read(tensor.op) else None
    return None if value is None or not value.dtype.is_numpy_compatible else value.__array__()


def _is_statically_read(operation: Any) -> bool:
    if operation.type in ("Shape", "Size", "Rank"):
        return True
    return operation.type in _STATICALLY_READ and all(_is_statically_read(tensor.op) for tensor in operation.inputs)


def register_conversion(kind: type, convert: Callable[[Any, Any, Any], Any]) -> None:
    """`convert(value, dtype, name)` gives a tensor, or something nearer to one."""
    _conversions[kind] = convert


@export("register_tensor_conversion_function")
def register_tensor_conversion_function(base_type: Any, conversion_func: Any, priority: int = 100) -> None:
    for kind in base_type if isinstance(base_type, tuple) else (base_type,):
        register_conversion(
            kind, lambda value, dtype, name: conversion_func(value, dtype=dtype, name=name, as_ref=False)
        )


def _convert_registered(value: Any, dtype: Any, name: str | None) -> Any:
    for kind in type(value).__mro__:
        if kind in _conversions:
            return _conversions[kind](value, dtype, name)
    convert = getattr(type(value), "__tf_tensor__", None)
    return value if convert is None else convert(value, dtype, name)


def _convert_shape(shape: TensorShape, dtype: Any, name: str | None) -> Any:
    if not shape.is_fully_defined():
        raise errors.breaking(
            "open_dimension", ValueError(f"the shape {shape} is only partly known, so it cannot become a tensor")
        )
    if dtype not in (None, dtypes.int32, dtypes.int64):
        raise TypeError(f"a shape cannot become a tensor of {dtype.name}")
    wide = any(size >= 2**31 for size in shape)
    return engine.constant(
        shape._dims, dtype or (dtypes.int64 if wide else dtypes.int32), name=name or "shape_as_tensor"
    )


def _plain_value(value: Any) -> Any:
    """A contiguous array of plain numbers, or else Python lists and scalars."""
    if hasattr(type(value), "__array__"):
        array = np.asarray(value)
        if array.dtype.name == "bfloat16":
            return array.astype(np.float32)
        if array.dtype.kind in "OSU" and (
            array.ndim or array.dtype.kind != "O" or isinstance(array.item(), (str, bytes))
        ):
            return array.tolist()
        if array.dtype.kind in "biufc" and array.dtype.char not in "gG":
            return np.asarray(array, array.dtype.newbyteorder("="), order="C")
    elif isinstance(value, bytearray):
        return bytes(value)
    elif hasattr(type(value), "__len__") and hasattr(type(value), "__getitem__") and not isinstance(value, Mapping):
        return list(value)
    raise ValueError(f"a value of type {type(value).__name__} cannot become a tensor")


register_conversion(TensorShape, _convert_shape)
engine.configure(
    ndarray=np.ndarray, numpy_scalar=np.generic, convert_registered=_convert_registered, plain_value=_plain_value
)


lacks(engine.EagerTensor, "tf.Tensor", "consumers cpu eval gpu is_packed")
lacks(engine.SymbolicTensor, "tf.Tensor", "eval")
