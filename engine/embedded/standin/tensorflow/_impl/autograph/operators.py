"""What generated code sees as `ag__`. Each operator runs as Python would, unless a tensor decides in a trace."""

from __future__ import annotations

from collections.abc import Sequence
from types import FunctionType
from typing import Any, Callable, NamedTuple

import tensorflow as tf
from tensorflow._impl.core.api import FuncGraph, errors, executing_eagerly

from .builtin_overloads import TENSORS, staging_kind
from .calls import converted_call
from .state import NO_RESULT, State

__all__ = ["NO_RESULT", "converted_call"]

Thunk = Callable[[], Any]
Symbols = tuple[str, ...]


class LoopOptions(NamedTuple):
    parallel_iterations: int = 10
    swap_memory: bool = False
    maximum_iterations: Any = None
    shape_invariants: Sequence[tuple[Any, Any]] = ()


def _is_staged(value: Any) -> bool:
    return isinstance(value, TENSORS) and not executing_eagerly()


def result(value: Any, _returned: Any) -> Any:
    """Reading the flag here keeps it an output of a staged `if`, as it is in TensorFlow's graphs."""
    return None if value is NO_RESULT else value


def not_(value: Any) -> Any:
    return tf.logical_not(value) if isinstance(value, TENSORS) else not value


def and_(first: Any, second: Thunk) -> Any:
    return tf.cond(first, second, lambda: first) if _is_staged(first) else first and second()


def or_(first: Any, second: Thunk) -> Any:
    return tf.cond(first, lambda: first, second) if _is_staged(first) else first or second()


def if_exp(condition: Any, then: Thunk, otherwise: Thunk) -> Any:
    if not _is_staged(condition):
        return then() if condition else otherwise()
    from .staged_branches import stage_expression

    return stage_expression(condition, then, otherwise)


def if_stmt(
    condition: Any, then: FunctionType, otherwise: FunctionType, symbols: Symbols, scratch: Symbols, outputs: int
) -> None:
    if _is_staged(condition):
        from .staged_branches import stage_if

        stage_if(condition, then, otherwise, State(symbols, scratch, then, otherwise), outputs)
    elif condition:
        then()
    else:
        otherwise()


def while_stmt(
    test: FunctionType, body: FunctionType, symbols: Symbols, scratch: Symbols, options: LoopOptions | None
) -> None:
    if executing_eagerly():
        going = test()
    else:
        state = State(symbols, scratch, test, body)
        initial = state.get()
        # Only the first test shows whether the loop is staged, and then its nodes must not stay in the graph.
        with FuncGraph("first_test").as_default():
            going = test()
        if isinstance(going, TENSORS):
            from .staged_loops import stage_while

            state.set(initial)
            stage_while(test, body, state, options or LoopOptions())
            return
    while going:
        body()
        going = _python_verdict(test())


def for_stmt(
    items: Any,
    extra_test: Thunk | None,
    body: FunctionType,
    symbols: Symbols,
    scratch: Symbols,
    target: str | None,
    options: LoopOptions | None,
) -> None:
    if (isinstance(items, TENSORS) or staging_kind(items) in ("dataset", "iterator")) and not executing_eagerly():
        from .staged_loops import stage_for

        stage_for(items, extra_test, body, State(symbols, scratch, body), target, options or LoopOptions())
    elif extra_test is None:
        for item in items:
            body(item)
    elif _python_verdict(extra_test()):
        for item in items:
            body(item)
            if not _python_verdict(extra_test()):
                break


def _python_verdict(condition: Any) -> bool:
    try:
        return bool(condition)
    except errors.OperatorNotAllowedInGraphError as error:
        raise errors.breaking(
            "loop_became_tensor",
            NotImplementedError(
                "This loop began as a Python loop, but whether it goes on now depends on a tensor, through its "
                "condition, a `break` or a `return`. Let a tensor decide from the start: loop over tf.range(...) or a "
                "tensor, or write `while tf.constant(True)`."
            ),
        ) from error
