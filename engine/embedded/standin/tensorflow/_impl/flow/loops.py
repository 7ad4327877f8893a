"""tf.while_loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

from tensorflow._impl.core.api import (
    TensorShape,
    TypeSpec,
    constant,
    convert_to_tensor,
    errors,
    executing_eagerly,
    nest,
    op,
    scope,
)
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from .branches import as_scalar_condition, body_graph
from .structures import as_values, is_composite, rebuild, tensor_specs_of, tensors_of


@export("while_loop")
def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    if not callable(cond) or not callable(body):
        raise TypeError("The cond and body of tf.while_loop must be functions of the loop variables.")
    if parallel_iterations < 1:
        raise TypeError("parallel_iterations must be at least 1.")
    if executing_eagerly():
        return _run(cond, body, loop_vars, maximum_iterations)
    loop_vars = as_values(loop_vars)
    with scope(name or "while") as name:
        outputs = _stage(cond, body, loop_vars, shape_invariants, maximum_iterations, parallel_iterations, name)
        return rebuild(loop_vars, outputs if back_prop else [op("StopGradient", output) for output in outputs])


def _iteration_limit(maximum_iterations: Any) -> Any:
    limit = convert_to_tensor(maximum_iterations, name="maximum_iterations")
    if limit.ndim != 0:
        raise ValueError(f"maximum_iterations must be a scalar, but has shape {limit.shape}.")
    return limit


def _run(cond: Callable[..., Any], body: Callable[..., Any], loop_vars: Any, maximum_iterations: Any) -> Any:
    if not loop_vars:
        raise ValueError("tf.while_loop needs at least one loop variable.")
    limit = None if maximum_iterations is None else int(_iteration_limit(maximum_iterations))
    initial, count = loop_vars, 0
    while cond(*loop_vars) and (limit is None or count < limit):
        loop_vars, count = body(*loop_vars), count + 1
        # Only with a limit does TensorFlow tell a list from a tuple here.
        nest.assert_same_structure(*((list(initial), list(loop_vars)) if limit is None else (initial, loop_vars)))
    return as_values(loop_vars)


def _invariant_shapes(values: Any, invariants: Any) -> list[Any]:
    """One shape for each tensor of `values`. A None anywhere in `invariants` keeps the shapes under it."""
    if invariants is None or (is_composite(values) and not isinstance(invariants, TypeSpec)):
        return [tensor.shape for tensor in tensors_of(values)]
    if isinstance(invariants, TypeSpec):
        return [spec.shape for spec in tensor_specs_of(invariants)]
    if not nest.is_nested(values):
        if not isinstance(invariants, TensorShape):
            raise TypeError(f"A shape invariant must be a tf.TensorShape or a tf.TensorSpec, not {invariants!r}.")
        return [invariants]
    if not nest.is_nested(invariants) or len(values) != len(invariants):
        raise ValueError("shape_invariants must have the structure of loop_vars.")
    keys = sorted(values) if isinstance(values, dict) else range(len(values))
    return [shape for key in keys for shape in _invariant_shapes(values[key], invariants[key])]


def _placeholders(graph: Any, tensors: Sequence[Any], shapes: Sequence[Any]) -> list[Any]:
    placeholders = []
    for index, (tensor, shape) in enumerate(zip(tensors, shapes)):
        name = ("loop_counter", "maximum_iterations")[index] if index < 2 else "Placeholder"
        placeholders.append(graph.placeholder(tensor.dtype, shape, name))
        if tensor._handle_data is not None:
            placeholders[-1]._handle_data = tensor._handle_data
    return placeholders


def _stage(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any,
    maximum_iterations: Any,
    parallel_iterations: int,
    name: str,
) -> list[Any]:
    """The first two variables of the node are an iteration counter and its limit, as in TensorFlow."""
    limit = _iteration_limit(-1 if maximum_iterations is None else maximum_iterations)
    initial = [constant(0, limit.dtype, name="loop_counter"), limit, *tensors_of(loop_vars)]
    shapes = [TensorShape([])] * 2 + _invariant_shapes(loop_vars, shape_invariants)
    for tensor, shape in zip(initial, shapes):
        if not tensor.shape.is_compatible_with(shape):
            raise ValueError(f"A loop variable starts with shape {tensor.shape}, against its invariant {shape}.")

    def test(counter: Any, limit: Any, *tensors: Any) -> list[Any]:
        going = as_scalar_condition(cond(*rebuild(loop_vars, tensors)))
        return [going if maximum_iterations is None else op("LogicalAnd", counter < limit, going)]

    def iteration(counter: Any, limit: Any, *tensors: Any) -> list[Any]:
        results = body(*rebuild(loop_vars, tensors))
        results = results if isinstance(results, (list, tuple)) else [results]
        nest.assert_same_structure(list(loop_vars), list(results), check_types=False)
        following = tensors_of(as_values(results))
        _require_invariant(tensors, following)
        return [counter + 1, limit, *following]

    bodies = []
    for role, function in (("cond", test), ("body", iteration)):
        graph = body_graph(name, role)
        with graph.as_default():
            arguments = _placeholders(graph, initial, shapes)
            bodies.append((graph, arguments, function(*arguments)))
    return engine.add_loop(*bodies, initial, name, parallel_iterations)[2 : len(initial)]


@errors.checking("loop_variable_changed")
def _require_invariant(before: Sequence[Any], after: Sequence[Any]) -> None:
    if len(before) != len(after):
        raise ValueError(f"The loop carries {len(before)} tensors, but its body returns {len(after)}.")
    for index, (old, new) in enumerate(zip(before, after)):
        if old.dtype != new.dtype:
            raise TypeError(f"Loop variable {index} is {old.dtype.name}, but the body makes it {new.dtype.name}.")
        if not new.shape.is_subtype_of(old.shape):
            raise ValueError(
                f"Loop variable {index} has shape {old.shape}, but the body makes it {new.shape}. "
                "Pass shape_invariants to allow the change."
            )
