"""tf.debugging. A check fails at once if its answer is known, and otherwise when the graph runs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable

import numpy as np

from tensorflow._impl.core.api import (
    Tensor,
    convert_to_tensor,
    dtypes,
    errors,
    executing_eagerly,
    get_static_value,
    is_tensor,
    op,
    scope,
)
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, static_int
from tensorflow._impl.ops.arithmetic import abs_
from tensorflow._impl.ops.reductions import reduce_all, reduce_any


@export("debugging.check_numerics")
def check_numerics(tensor: TensorLike, message: str, name: Name = None) -> Tensor:
    return op("CheckNumerics", tensor, message=message, name=name)


@export("debugging.Assert", "Assert")
def Assert(condition: TensorLike, data: Iterable[TensorLike], summarize: int | None = None, name: Name = None) -> Any:
    with scope(name, "Assert"):
        return op("Assert", condition, list(data), summarize=summarize)


def _prefixed(message: str | None, text: str) -> str:
    return f"{message}: {text}" if message else text


def _compare(
    op_name: str,
    relation: str,
    holds: Callable[..., Any],
    x: Tensor,
    y: Tensor,
    message: str | None,
    summarize: int | None,
) -> Any:
    text = _prefixed(message, f"{relation} is false for some elements.")
    condition = reduce_all(op(op_name, x, y))
    if not executing_eagerly():
        known_x, known_y = get_static_value(x), get_static_value(y)
        if known_x is not None and known_y is not None and not np.all(holds(known_x, known_y)):
            raise errors.InvalidArgumentError(None, None, f"{text} x = {known_x} y = {known_y}")
    return Assert(condition, [text, "x =", x, "y =", y], summarize)


def _export_comparison(public_name: str, op_name: str, symbol: str, holds: Callable[..., Any], *aliases: str) -> None:
    def check(
        x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None
    ) -> Any:
        with scope(name, public_name):
            x = convert_to_tensor(x, name="x")
            return _compare(op_name, f"x {symbol} y", holds, x, convert_to_tensor(y, name="y"), message, summarize)

    check.__name__ = check.__qualname__ = public_name
    export(f"debugging.{public_name}", *aliases)(check)


def _export_sign_check(public_name: str, op_name: str, symbol: str, holds: Callable[..., Any]) -> None:
    def check(x: TensorLike, message: str | None = None, summarize: int | None = None, name: Name = None) -> Any:
        with scope(name, public_name):
            x = convert_to_tensor(x, name="x")
            return _compare(op_name, f"x {symbol} 0", holds, x, convert_to_tensor(0, x.dtype), message, summarize)

    check.__name__ = check.__qualname__ = public_name
    export(f"debugging.{public_name}")(check)


_export_comparison("assert_equal", "Equal", "==", np.equal, "assert_equal")
_export_comparison("assert_none_equal", "NotEqual", "!=", np.not_equal)
_export_comparison("assert_less", "Less", "<", np.less, "assert_less")
_export_comparison("assert_less_equal", "LessEqual", "<=", np.less_equal)
_export_comparison("assert_greater", "Greater", ">", np.greater, "assert_greater")
_export_comparison("assert_greater_equal", "GreaterEqual", ">=", np.greater_equal)
_export_sign_check("assert_positive", "Greater", ">", np.greater)
_export_sign_check("assert_non_negative", "GreaterEqual", ">=", np.greater_equal)
_export_sign_check("assert_negative", "Less", "<", np.less)
_export_sign_check("assert_non_positive", "LessEqual", "<=", np.less_equal)


@export("debugging.assert_near")
def assert_near(
    x: TensorLike,
    y: TensorLike,
    rtol: TensorLike = None,
    atol: TensorLike = None,
    message: str | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> Any:
    with scope(name, "assert_near"):
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype, name="y")
        usual = 10 * np.finfo(x.dtype.real_dtype.as_numpy_dtype).eps
        tolerance = abs_(y) * (usual if rtol is None else rtol) + (usual if atol is None else atol)
        text = _prefixed(message, "x is not near y for some elements.")
        return Assert(reduce_all(abs_(x - y) < tolerance), [text, "x =", x, "y =", y], summarize)


@export("debugging.assert_all_finite")
def assert_all_finite(x: TensorLike, message: str, name: Name = None) -> Tensor:
    with scope(name, "VerifyFinite"):
        return check_numerics(x, message)


def _check_rank(x: TensorLike, ranks: list[TensorLike], at_least: bool, message: str | None) -> Any:
    x = convert_to_tensor(x, name="x")
    if any(np.ndim(rank) if not is_tensor(rank) else rank.shape.rank for rank in ranks):
        raise ValueError("A rank must be a scalar.")
    known = [static_int(rank) for rank in ranks]
    wanted = " or ".join(map(str, known)) + " or more" * at_least
    if x.ndim is None or None in known:
        matches = op("GreaterEqual" if at_least else "Equal", shapes.rank(x), convert_to_tensor(ranks))
        return Assert(
            reduce_any(matches), [_prefixed(message, f"The rank must be {wanted}, but the shape is"), shapes.shape(x)]
        )
    if not any(x.ndim >= rank if at_least else x.ndim == rank for rank in known):
        raise ValueError(_prefixed(message, f"The rank must be {wanted}, but the shape is {x.shape}."))
    return op("NoOp", name="static_checks_determined_all_ok")


@export("debugging.assert_rank", "assert_rank")
def assert_rank(x: TensorLike, rank: TensorLike, message: str | None = None, name: Name = None) -> Any:
    with scope(name, "assert_rank"):
        return _check_rank(x, [rank], False, message)


@export("debugging.assert_rank_at_least")
def assert_rank_at_least(x: TensorLike, rank: TensorLike, message: str | None = None, name: Name = None) -> Any:
    with scope(name, "assert_rank_at_least"):
        return _check_rank(x, [rank], True, message)


@export("debugging.assert_rank_in")
def assert_rank_in(x: TensorLike, ranks: Iterable[TensorLike], message: str | None = None, name: Name = None) -> Any:
    with scope(name, "assert_rank_in"):
        return _check_rank(x, list(ranks), False, message)


@export("debugging.assert_scalar")
def assert_scalar(tensor: TensorLike, message: str | None = None, name: Name = None) -> None:
    if (shape := convert_to_tensor(tensor).shape).rank != 0:
        raise ValueError(_prefixed(message, f"A scalar was expected, but the shape is {shape}."))


@export("debugging.assert_type")
def assert_type(tensor: TensorLike, tf_type: DTypeLike, message: str | None = None, name: Name = None) -> None:
    if (dtype := convert_to_tensor(tensor).dtype) != (wanted := dtypes.as_dtype(tf_type)):
        raise TypeError(_prefixed(message, f"{wanted.name} was expected, but the dtype is {dtype.name}."))


@export("debugging.assert_integer")
def assert_integer(x: TensorLike, message: str | None = None, name: Name = None) -> None:
    if not (dtype := convert_to_tensor(x).dtype).is_integer:
        raise TypeError(_prefixed(message, f"Integers were expected, but the dtype is {dtype.name}."))


@export("debugging.is_numeric_tensor")
def is_numeric_tensor(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and (
        tensor.dtype.is_floating or tensor.dtype.is_integer or tensor.dtype.is_complex
    )


@export("debugging.assert_shapes")
def assert_shapes(
    shapes: Any, data: Any = None, summarize: int | None = None, message: str | None = None, name: Name = None
) -> None:
    """Each spec lists sizes, or symbols that must stand for one size throughout. A leading `...` skips axes."""
    sizes: dict[Any, TensorLike] = {}
    with scope(name, "assert_shapes"):
        for x, spec in shapes.items() if isinstance(shapes, dict) else shapes:
            if spec is None:
                continue
            x, spec = convert_to_tensor(x), list(spec)
            innermost = bool(spec) and (spec[0] is Ellipsis or spec[0] == "*")
            spec = spec[innermost:]
            if x.ndim == 0 and len(spec) == 1:
                x = op("Reshape", x, [1])
            _check_rank(x, [len(spec)], innermost, message)
            for axis, symbol in enumerate(spec, -len(spec)):
                if symbol is None or symbol == ".":
                    continue
                actual = x.shape[axis] if x.ndim is not None and x.shape[axis] is not None else op("Shape", x)[axis]
                wanted = int(symbol) if str(symbol).isdigit() else sizes.setdefault(symbol, actual)
                text = _prefixed(message, f"Axis {axis} of shape {x.shape} must have size {symbol!r}.")
                if is_tensor(actual) or is_tensor(wanted):
                    Assert(op("Equal", actual, wanted), data or [text], summarize)
                elif actual != wanted:
                    raise ValueError(text)
