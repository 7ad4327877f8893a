"""Python's operators on tensors and variables. The engine runs the common cases itself, and these all others."""

from __future__ import annotations

import numbers
from typing import Any, Callable

import numpy as np

from tensorflow._impl.core.api import Tensor, convert_to_tensor, is_tensor, op, scope, set_operator
from tensorflow._impl.ops import arithmetic, indexing, products
from tensorflow._impl.ops.arguments import Name, TensorLike

Binary = Callable[..., Tensor]
_PLAIN_OPERANDS = (numbers.Number, np.generic, np.ndarray, list, tuple, str, bytes)


def _applying(op_name: str) -> Binary:
    return lambda x, y, name=None: op(op_name, x, y, name=name)


def _logical_or_bitwise(logical: Binary, bitwise: str) -> Binary:
    def apply(x: Tensor, y: TensorLike, name: Name) -> Tensor:
        return logical(x, y, name=name) if x.dtype.is_bool else op(bitwise, x, y)

    return apply


def _set_binary(stem: str, function: Binary) -> None:
    def forward(x: Tensor, y: TensorLike) -> Any:
        with scope(stem) as name:
            try:
                return function(x, y, name=name)
            except (TypeError, ValueError):
                if is_tensor(y) or isinstance(y, _PLAIN_OPERANDS) or not hasattr(type(y), f"__r{stem}__"):
                    raise
                return NotImplemented

    def reflected(y: Tensor, x: TensorLike) -> Tensor:
        with scope(stem) as name:
            return function(convert_to_tensor(x, y.dtype, name="x"), y, name=name)

    set_operator(f"__{stem}__", forward)
    set_operator(f"__r{stem}__", reflected)


def _equality(op_name: str) -> Callable[[Tensor, TensorLike], Any]:
    def compare(x: Tensor, y: TensorLike) -> Any:
        return op_name == "NotEqual" if y is None else op(op_name, x, y, incompatible_shape_error=False)

    return compare


_set_binary("add", arithmetic.add)
_set_binary("sub", _applying("Sub"))
_set_binary("mul", _applying("Mul"))
_set_binary("truediv", arithmetic.truediv)
_set_binary("floordiv", _applying("FloorDiv"))
_set_binary("mod", _applying("FloorMod"))
_set_binary("pow", _applying("Pow"))
_set_binary("matmul", products.matmul)
_set_binary("and", _logical_or_bitwise(_applying("LogicalAnd"), "BitwiseAnd"))
_set_binary("or", _logical_or_bitwise(_applying("LogicalOr"), "BitwiseOr"))
_set_binary("xor", _logical_or_bitwise(arithmetic.logical_xor, "BitwiseXor"))
set_operator("__lt__", _applying("Less"))
set_operator("__le__", _applying("LessEqual"))
set_operator("__gt__", _applying("Greater"))
set_operator("__ge__", _applying("GreaterEqual"))
set_operator("__eq__", _equality("Equal"))
set_operator("__ne__", _equality("NotEqual"))
set_operator("__neg__", lambda x: op("Neg", x))
set_operator("__abs__", arithmetic.abs_)
set_operator("__invert__", lambda x: op("LogicalNot" if x.dtype.is_bool else "Invert", x))
set_operator("__getitem__", indexing.get_item)
