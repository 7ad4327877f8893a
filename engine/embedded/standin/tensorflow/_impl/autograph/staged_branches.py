"""An `if` or a conditional expression on a tensor, as one node with two bodies."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import convert_to_tensor, dtypes, errors, nest
from tensorflow._impl.flow.branches import cond

from .builtin_overloads import TENSORS
from .state import NO_RESULT, UNDEFINED, State

Thunk = Callable[[], Any]


def as_condition(value: Any, statement: str) -> Any:
    """A scalar bool tensor."""
    condition = convert_to_tensor(value)
    shape = condition.shape
    if condition.dtype != dtypes.bool:
        raise errors.breaking(
            "condition_not_boolean",
            ValueError(
                f"The condition of {statement} must be a tf.bool tensor, and this one is {condition.dtype.name}. "
                "Compare it with something, or use `is not None` if that is what you meant."
            ),
        )
    if shape.rank != 0:
        if any(size not in (None, 1) for size in (shape.as_list() if shape.rank else ())):
            raise errors.breaking(
                "condition_not_boolean",
                ValueError(
                    f"The condition of {statement} must be one value, and this one has shape {shape}. "
                    "Use tf.reduce_all or tf.reduce_any, or tf.where to choose element by element."
                ),
            )
        condition = tf.reshape(condition, ())
    return condition


def as_tensor_if_plain(value: Any) -> Any:
    """Numbers, strings and arrays become tensors on their way into or out of a body."""
    is_plain = isinstance(value, (bool, int, float, str)) or type(value).__name__ == "ndarray"
    return convert_to_tensor(value) if is_plain else value


def describe(symbol: str) -> str:
    return "the returned value" if symbol.startswith("retval_") else f"`{symbol}`"


def stage_expression(condition: Any, then: Thunk, otherwise: Thunk) -> Any:
    return _stage(condition, lambda: (then(),), lambda: (otherwise(),), ("... if ... else ...",))[0]


def stage_if(condition: Any, then: Thunk, otherwise: Thunk, state: State, outputs: int) -> None:
    condition = as_condition(condition, "an `if`")
    initial = state.get()

    def branch(body: Thunk) -> Thunk:
        def run() -> tuple[Any, ...]:
            state.set(initial)
            body()
            return state.get()[:outputs] or (0,)  # TensorFlow gives the node an output even if nothing is assigned.

        return run

    results = _stage(condition, branch(then), branch(otherwise), state.symbols[:outputs] or ("",))
    state.set(results[:outputs] + initial[outputs:])


def _stage(condition: Any, then: Thunk, otherwise: Thunk, symbols: tuple[str, ...]) -> tuple[Any, ...]:
    traced: list[tuple[Any, ...]] = []

    def checked(branch: Thunk, which: str) -> Thunk:
        def run() -> tuple[Any, ...]:
            traced.append(branch())
            for symbol, value in zip(symbols, traced[-1]):
                _require_value(symbol, value, which)
            if len(traced) == 2:
                for symbol, first, second in zip(symbols, *traced):
                    _require_alike(symbol, first, second)
            return traced[-1]

        return run

    return cond(condition, checked(then, "true"), checked(otherwise, "false"))


@errors.checking("branches_disagree")
def _require_value(symbol: str, value: Any, which: str) -> None:
    if value is NO_RESULT:
        raise ValueError(
            f"One branch of this `if` on a tensor returns a value, but the {which} branch does not. "
            "Return on every path, and end a chain of `elif`s with an `else`."
        )
    if value is UNDEFINED:
        raise ValueError(
            f"{describe(symbol)} is used after this `if` on a tensor, but its {which} branch gives it no value. "
            "Assign it in both branches, or before the `if`."
        )


@errors.checking("branches_disagree")
def _require_alike(symbol: str, first: Any, second: Any) -> None:
    name = describe(symbol)
    try:
        nest.assert_same_structure(first, second)
    except (TypeError, ValueError) as error:
        if not (isinstance(first, TENSORS) and isinstance(second, TENSORS)):
            raise TypeError(f"Both branches on a tensor must give {name} the same structure. {error}") from error
    for left, right in zip(nest.flatten(first), nest.flatten(second)):
        if left is None or right is None:
            raise ValueError(f"A branch on a tensor leaves {name} as None, which a graph cannot hold.")
        left, right = as_tensor_if_plain(left), as_tensor_if_plain(right)
        if isinstance(left, TENSORS) and isinstance(right, TENSORS) and left.dtype != right.dtype:
            raise TypeError(
                f"Both branches on a tensor must give {name} the same dtype, "
                f"but it is {left.dtype.name} in the true branch and {right.dtype.name} in the false one."
            )
