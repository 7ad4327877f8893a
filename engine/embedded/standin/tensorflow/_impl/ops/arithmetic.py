"""Elementwise maths, comparison and logic."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from tensorflow._impl.core.api import IndexedSlices, Tensor, convert_to_tensor, dtypes, is_tensor, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops.arguments import Name, TensorLike, export_op
from tensorflow._impl.ops.creation import zeros_like
from tensorflow._impl.ops.shapes import cast, identity

for (
    _name
) in "Acos Acosh Asin Asinh Atan Atan2 Atanh Cos Cosh Exp Floor Maximum Minimum Sin Sinh Sqrt Square Tan".split():
    export_op(_name, f"math.{_name.lower()}", _name.lower())
for _name in "Ceil Digamma Erf Erfc Erfinv Expm1 Lgamma Log Log1p Ndtri Polygamma Reciprocal Rint Rsqrt Xlogy".split():
    export_op(_name, f"math.{_name.lower()}")

export_op("Sign", "math.sign", "sign")
export_op("Tanh", "math.tanh", "tanh", "nn.tanh")
export_op("Sigmoid", "math.sigmoid", "sigmoid", "nn.sigmoid")
export_op("Neg", "math.negative", "negative")
export_op("Sub", "math.subtract", "subtract")
export_op("Mul", "math.multiply", "multiply")
export_op("Pow", "math.pow", "pow")
export_op("SquaredDifference", "math.squared_difference")
export_op("FloorMod", "math.floormod", "math.mod")
export_op("RealDiv", "realdiv")
export_op("TruncateDiv", "truncatediv")
export_op("TruncateMod", "truncatemod")
export_op("IsNan", "math.is_nan")
export_op("IsInf", "math.is_inf")
export_op("IsFinite", "math.is_finite")
export_op("Less", "math.less", "less")
export_op("LessEqual", "math.less_equal", "less_equal")
export_op("Greater", "math.greater", "greater")
export_op("GreaterEqual", "math.greater_equal", "greater_equal")
export_op("LogicalAnd", "math.logical_and", "logical_and")
export_op("LogicalOr", "math.logical_or", "logical_or")
export_op("LogicalNot", "math.logical_not", "logical_not")
export_op("BitwiseAnd", "bitwise.bitwise_and")
export_op("BitwiseOr", "bitwise.bitwise_or")
export_op("BitwiseXor", "bitwise.bitwise_xor")
export_op("Invert", "bitwise.invert")
export_op("LeftShift", "bitwise.left_shift")
export_op("RightShift", "bitwise.right_shift")


def _operands(x: TensorLike, y: TensorLike) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(x, name="x")
    return x, convert_to_tensor(y, dtype_hint=x.dtype, name="y")


@export("math.add", "add")
def add(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Add") as name:
        x, y = _operands(x, y)
        return op("Add" if x.dtype == dtypes.string else "AddV2", x, y, name=name)


@export("math.add_n", "add_n", "math.accumulate_n")
def add_n(inputs: Iterable[TensorLike], name: Name = None) -> Tensor:
    if not isinstance(inputs, Iterable) or is_tensor(inputs) or not (terms := list(inputs)):
        raise ValueError("tf.add_n needs a list of at least one tensor.")
    terms = [convert_to_tensor(term) for term in terms]
    if len(terms) == 1:
        return identity(terms[0], name=name) if name else terms[0]
    return op("AddN", terms, name=name)


@export("math.truediv", "truediv")
def truediv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "truediv") as name:
        x, y = _operands(x, y)
        if x.dtype != y.dtype:
            raise TypeError(f"{x.dtype.name} cannot be divided by {y.dtype.name}. Give them one dtype with tf.cast.")
        if x.dtype.is_integer:
            exact = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
            x, y = cast(x, exact), cast(y, exact)
        return op("RealDiv", x, y, name=name)


@export("math.divide", "divide")
def divide(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    if not is_tensor(x):
        x = convert_to_tensor(x, y.dtype if is_tensor(y) else None)
    return truediv(x, y, name)


@export("math.floordiv")
def floordiv(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return op("FloorDiv", x, y, name=name or "floordiv")


@export("math.divide_no_nan")
def divide_no_nan(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "div_no_nan") as name:
        if is_tensor(y) and not is_tensor(x):
            x = convert_to_tensor(x, y.dtype, name="x")
        x, y = _operands(x, y)
        if x.dtype != y.dtype:
            raise TypeError(f"{x.dtype.name} cannot be divided by {y.dtype.name}. Give them one dtype with tf.cast.")
        return op("DivNoNan", x, y, name=name)


@export("math.xdivy")
def xdivy(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "xdivy"):
        return op("Xdivy", x, y)


@export("math.xlog1py")
def xlog1py(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "xlog1py"):
        return op("Xlog1py", x, y)


@export("math.multiply_no_nan")
def multiply_no_nan(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return op("MulNoNan", x, y, name=name or "multiply_no_nan")


@export("math.reciprocal_no_nan")
def reciprocal_no_nan(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "reciprocal_no_nan") as name:
        x = convert_to_tensor(x, name="x")
        return op("DivNoNan", convert_to_tensor(1, x.dtype, name="one"), x, name=name)


@export("math.scalar_mul", "scalar_mul")
def scalar_mul(scalar: TensorLike, x: TensorLike, name: Name = None) -> Any:
    with scope(name, "scalar_mul") as name:
        scalar = convert_to_tensor(scalar, x.dtype, name="scalar")
        if scalar.ndim != 0:
            raise ValueError(f"tf.scalar_mul needs a scalar, but the factor's shape is {scalar.shape}.")
        if isinstance(x, IndexedSlices):
            return IndexedSlices(op("Mul", scalar, x.values, name=name), x.indices, x.dense_shape)
        return op("Mul", scalar, x, name=name)


@export("math.abs", "abs")
def abs_(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Abs") as name:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return op("ComplexAbs", x, Tout=x.dtype.real_dtype, name=name)
        return op("Abs", x, name=name)


@export("math.round", "round")
def round_(x: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(x, name="x")
    return x if x.dtype.is_integer else op("Round", x, name=name)


@export("math.log_sigmoid")
def log_sigmoid(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "LogSigmoid") as name:
        return op("Neg", op("Softplus", -convert_to_tensor(x, name="x")), name=name)


@export("math.erfcinv")
def erfcinv(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "erfcinv"):
        return -op("Ndtri", 0.5 * convert_to_tensor(x, name="x")) * math.sqrt(0.5)


@export("math.lbeta")
def lbeta(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "lbeta"):
        x = convert_to_tensor(x, name="x")
        return op("Sum", op("Lgamma", x), [-1]) - op("Lgamma", op("Sum", x, [-1]))


@export("math.polyval")
def polyval(coeffs: list[TensorLike], x: TensorLike, name: Name = None) -> Tensor:
    if not isinstance(coeffs, list):
        raise ValueError("The coefficients of tf.math.polyval must be a list.")
    with scope(name, "polyval") as name:
        x = convert_to_tensor(x, name="x")
        if not coeffs:
            return zeros_like(x, name=name)
        value, *rest = [convert_to_tensor(coeff, name=f"coeff_{index}") for index, coeff in enumerate(coeffs)]
        for coeff in rest:
            value = coeff + value * x
        return value


@export("math.equal", "equal")
def equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return op("Equal", x, y, name=name)


@export("math.not_equal", "not_equal")
def not_equal(x: TensorLike, y: TensorLike, name: Name = None) -> Tensor:
    return op("NotEqual", x, y, name=name)


@export("math.logical_xor")
def logical_xor(x: TensorLike, y: TensorLike, name: Name = "LogicalXor") -> Tensor:
    return op("LogicalAnd", op("LogicalOr", x, y), op("LogicalNot", op("LogicalAnd", x, y)), name=name)


@export("complex", "dtypes.complex")
def complex_(real: TensorLike, imag: TensorLike, name: Name = None) -> Tensor:
    real, imag = convert_to_tensor(real, name="real"), convert_to_tensor(imag, name="imag")
    if real.dtype != imag.dtype or real.dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"The parts must be both float32 or both float64, not {real.dtype.name} and {imag.dtype.name}.")
    return op("Complex", real, imag, Tout=f"complex{16 * real.dtype.size}", name=name)


@export("math.real")
def real(input: TensorLike, name: Name = None) -> Tensor:
    input = convert_to_tensor(input)
    return op("Real", input, Tout=input.dtype.real_dtype, name=name) if input.dtype.is_complex else input


@export("math.imag")
def imag(input: TensorLike, name: Name = None) -> Tensor:
    input = convert_to_tensor(input)
    return op("Imag", input, Tout=input.dtype.real_dtype, name=name) if input.dtype.is_complex else zeros_like(input)


@export("math.angle")
def angle(input: TensorLike, name: Name = None) -> Tensor:
    input = convert_to_tensor(input)
    if input.dtype.is_complex:
        return op("Angle", input, Tout=input.dtype.real_dtype, name=name)
    return op("SelectV2", input < 0, convert_to_tensor(math.pi, input.dtype), zeros_like(input), name=name)


@export("math.conj")
def conj(x: TensorLike, name: Name = None) -> Tensor:
    x = convert_to_tensor(x)
    return op("Conj", x, name=name) if x.dtype.is_complex else x
