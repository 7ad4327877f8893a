"""The rules that the variables of a staged loop must keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import FuncGraph, errors, nest

from .builtin_overloads import TENSORS
from .staged_branches import as_tensor_if_plain, describe
from .state import NO_RESULT, UNDEFINED, Missing, State

Values = tuple[Any, ...]


def is_unset(value: Any) -> bool:
    return value is None or isinstance(value, Missing)


def require_set(symbols: Sequence[str], values: Values, cause: Exception | None = None) -> None:
    for symbol, value in zip(symbols, values):
        if value is NO_RESULT:
            raise errors.breaking(
                "return_in_loop",
                NotImplementedError(
                    "This loop on a tensor cannot `return`. Assign the result to a variable that is set before the "
                    "loop, `break`, and return after it."
                ),
            ) from cause
        if is_unset(value):
            problem = "has no value" if value is UNDEFINED else "is None"
            raise errors.breaking(
                "loop_variable_unset",
                ValueError(
                    f"{describe(symbol)} {problem} before the loop, which runs on a tensor and so carries it from one "
                    "iteration to the next. Give it a first value with the dtype and shape that it will have."
                ),
            ) from cause


def invent_initial_values(body: Callable[[], None], state: State) -> tuple[Values, dict[int, Any]]:
    """Traces the body once, aside, to learn what the unset variables will hold.

    Returns a value for every variable, and by position the shape invariants that the invented ones need.
    """
    initial = state.get()
    values, invariants = list(initial), {}
    try:
        with FuncGraph("first_iteration").as_default():
            state.set([value if is_unset(value) else as_tensor_if_plain(value) for value in initial])
            body()
            assigned = state.get()
        for index, value in enumerate(assigned):
            if is_unset(initial[index]) and not is_unset(value):
                values[index] = nest.map_structure(_zeros_like, value)
                invariants[index] = nest.map_structure(lambda leaf: getattr(leaf, "shape", None), value)
    except (NameError, TypeError, ValueError, KeyError) as error:
        require_set(state.symbols, initial, error)
    finally:
        state.set(initial)
    for symbol, value in zip(state.symbols, values):
        if is_unset(value):
            raise errors.breaking(
                "loop_variable_unset",
                ValueError(f"{describe(symbol)} has no value before the loop, and none after one iteration."),
            )
    return tuple(values), invariants


def _zeros_like(value: Any) -> Any:
    if isinstance(value, (bool, int, float, str)):
        return type(value)()
    if not isinstance(value, TENSORS):
        raise TypeError(f"No first value can be made up for a {type(value).__name__}.")
    dims = value.shape.as_list() if value.shape.rank else []
    return tf.zeros([size or 0 for size in dims], value.dtype)


@errors.checking("loop_variable_changed")
def require_stable(symbols: Sequence[str], before: Values, after: Values, check_shapes: bool) -> None:
    """Checks one iteration, which began with placeholders of the invariant shapes."""
    for symbol, old, new in zip(symbols, before, after):
        name = describe(symbol)
        if is_unset(new):
            raise ValueError(
                f"An iteration of this loop on a tensor leaves the loop variable {name} without a value, or None."
            )
        try:
            nest.assert_same_structure(old, new)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"A loop on a tensor must keep the structure of the loop variable {name}. {error}"
            ) from error
        for old_leaf, new_leaf in zip(nest.flatten(old), nest.flatten(new)):
            if new_leaf is None:
                raise ValueError(f"An iteration of this loop on a tensor leaves a None in {name}.")
            old_leaf, new_leaf = as_tensor_if_plain(old_leaf), as_tensor_if_plain(new_leaf)
            if isinstance(old_leaf, TENSORS) and isinstance(new_leaf, TENSORS):
                _require_same_type(name, old_leaf, new_leaf, check_shapes)


def _require_same_type(name: str, old: Any, new: Any, check_shape: bool) -> None:
    if old.dtype != new.dtype:
        raise TypeError(
            f"A loop on a tensor must keep the dtype of {name}, "
            f"but it is {old.dtype.name} before the loop and {new.dtype.name} after an iteration."
        )
    if check_shape and not new.shape.is_subtype_of(old.shape):
        raise ValueError(
            f"A loop on a tensor must keep the shape of {name}, but it is {old.shape} before an iteration and "
            f"{new.shape} after. Allow that with tf.autograph.experimental.set_loop_options(shape_invariants=...)."
        )
