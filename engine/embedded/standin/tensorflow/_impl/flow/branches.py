"""tf.cond, tf.switch_case and tf.case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import convert_to_tensor, dtypes, errors, executing_eagerly, is_tensor, nest, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from .structures import as_value, rebuild, tensors_of

Branch = Callable[[], Any]


def body_graph(scope_name: str, role: str) -> Any:
    """A graph within the current one, and in its name scope."""
    return engine.body_graph(f"{scope_name}{role}".replace("/", "_"))


def as_scalar_condition(pred: Any) -> Any:
    pred = convert_to_tensor(pred)
    return pred if pred.ndim == 0 else op("Squeeze", pred)


def _require_callable(function: Any, what: str) -> None:
    if not callable(function):
        raise TypeError(f"{what} must be a function of no arguments, not {type(function).__name__}. Use a lambda.")


def _branch_result(leaf: Any) -> Any:
    try:
        return as_value(True if isinstance(leaf, tf.Operation) else leaf)
    except ValueError as error:
        raise TypeError(f"A branch on a tensor can give only tensors and what converts to them: {error}") from None


@errors.checking("branches_disagree")
def _require_alike(first_result: Any, first: list[Any], result: Any, tensors: list[Any]) -> None:
    if len(counts := {len(nest.flatten(each, expand_composites=True)) for each in (first_result, result)}) > 1:
        raise AssertionError(f"The branches must give as many results each, not {sorted(counts)}.")
    try:
        nest.assert_same_structure(first_result, result)
    except (TypeError, ValueError) as error:
        raise TypeError(f"The branches must give results of the same structure. {error}") from error
    if len(tensors) != len(first):
        raise ValueError("Where one branch gives None, the others must too.")
    for left, right in zip(first, tensors):
        if left.dtype != right.dtype:
            raise TypeError(f"The branches must agree in dtype, not give {left.dtype.name} and {right.dtype.name}.")


def _add_conditional(selector: Any, branches: dict[str, Branch], indexed: bool, scope_name: str) -> Any:
    bodies, results = [], []
    for role, branch in branches.items():
        graph = body_graph(scope_name, role)
        with graph.as_default():
            results.append(nest.map_structure(_branch_result, branch()))
            bodies.append((graph, (), tensors_of(results[-1])))
    first = bodies[0][2]
    for result, (_, _, tensors) in zip(results[1:], bodies[1:]):
        _require_alike(results[0], first, result, tensors)
    outputs = engine.add_conditional(selector, bodies, indexed, scope_name)
    return rebuild(results[0], [op("Identity", output) for output in outputs])


@export("cond")
def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    _require_callable(true_fn, "true_fn")
    _require_callable(false_fn, "false_fn")
    if executing_eagerly():
        return true_fn() if pred else false_fn()
    if isinstance(pred, bool):
        raise TypeError("Inside a tf.function, tf.cond needs a tensor as its condition. For a Python bool, use `if`.")
    with scope(name or "cond") as name:
        return _add_conditional(as_scalar_condition(pred), {"true": true_fn, "false": false_fn}, False, name)


def _branch_list(branch_fns: Any, default: Branch | None) -> list[Branch]:
    pairs = list(branch_fns.items() if isinstance(branch_fns, dict) else branch_fns)
    if not pairs:
        raise ValueError("tf.switch_case needs at least one branch.")
    if all(callable(entry) for entry in pairs):
        pairs = list(enumerate(pairs))
    if not all(isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], int) for pair in pairs):
        raise TypeError("The branches of tf.switch_case are functions, or functions keyed by Python integers.")
    if sorted(key for key, _ in pairs) != list(range(len(pairs))):
        raise ValueError(f"The branches of tf.switch_case must be numbered 0 to {len(pairs) - 1}, each once.")
    branches = [branch for _, branch in sorted(pairs, key=lambda pair: pair[0])]
    branches += [] if default is None else [default]
    for branch in branches:
        _require_callable(branch, "Each branch")
    return branches


@export("switch_case")
def switch_case(branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str = "switch_case") -> Any:
    if not is_tensor(branch_index) or not branch_index.dtype.is_integer:
        raise TypeError(f"The index of tf.switch_case must be an integer tensor, not {branch_index!r}.")
    branches = _branch_list(branch_fns, default)
    if executing_eagerly():
        index = int(branch_index)
        return branches[index if 0 <= index < len(branches) else -1]()
    with scope(name or "switch_case"), scope("indexed_case") as inner:
        roles = {f"branch{index}": branch for index, branch in enumerate(branches)}
        index = convert_to_tensor(branch_index)
        if index.dtype != dtypes.int32:
            raise TypeError(f"The branch_index of tf.switch_case must be an int32, not {index.dtype.name}.")
        return _add_conditional(index, roles, True, inner)


@export("case")
def case(
    pred_fn_pairs: Sequence[tuple[Any, Branch]],
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    if not isinstance(pred_fn_pairs, (list, tuple)):
        raise TypeError("tf.case needs a list of (condition, function) pairs.")
    pairs = list(pred_fn_pairs)
    for pred, branch in pairs:
        if not is_tensor(pred) or pred.dtype != dtypes.bool:
            raise TypeError(f"Each condition of tf.case must be a tf.bool tensor, not {pred!r}.")
        _require_callable(branch, "Each branch")

    def choose(index: int) -> Any:
        if index == len(pairs):
            return fallback()
        return cond(pairs[index][0], pairs[index][1], lambda: choose(index + 1))

    with scope(name or "case"):
        if exclusive or default is None:
            holding = tf.reduce_sum(tf.cast(tf.stack([pred for pred, _ in pairs]), dtypes.int32))
            if exclusive:
                tf.debugging.Assert(holding <= 1, ["More than one condition of an exclusive tf.case is true."])
            if default is None:
                tf.debugging.Assert(holding >= 1, ["No condition of tf.case is true, and it has no default."])
        fallback = default or pairs.pop()[1]
        result = choose(0)
    is_singleton = isinstance(result, (list, tuple)) and len(result) == 1
    return result[0] if is_singleton and not strict else result
