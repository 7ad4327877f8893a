"""Custom gradients, and gradients of a graph that is being traced."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tensorflow._impl.core import nest
from tensorflow._impl.core.tapes import GradientTape, UnconnectedGradients
from tensorflow._impl.core.tracing import graph_input
from tensorflow._impl.core.variables import Variable
from tensorflow._impl.exports import ROOT as tf
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine


def _accepts_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters
    return "variables" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _with_custom_gradient(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    from tensorflow._impl import autograph

    eager = engine.executing_eagerly()
    if kwargs and not eager:
        raise ValueError("a function with a custom gradient takes keyword arguments only in eager mode")
    if not eager:
        args = nest.map_leaves(lambda x: x if isinstance(x, Variable) else engine.convert_to_tensor(x), args, True)
    with GradientTape() as watcher:
        result, backward = function(*args, **kwargs) if eager else autograph.call_if_enabled(function, *args)
    arguments = nest.flatten(args, expand_composites=True)
    passed = {argument.handle._id for argument in arguments if isinstance(argument, Variable)}
    variables = [variable for variable in watcher.watched_variables() if variable.handle._id not in passed]
    if variables and not _accepts_variables(backward):
        raise TypeError("this function reads variables, so its gradient function must take the keyword `variables`")
    outputs = [engine.convert_to_tensor(leaf) for leaf in nest.flatten(result, expand_composites=True)]
    positions = [i for i, argument in enumerate(arguments) if isinstance(argument, (engine.Tensor, Variable))]

    def differentiate(*upstream: Any) -> list[Any]:
        given = [tf.zeros_like(y) if dy is None else dy for y, dy in zip(outputs, upstream)]
        found, of_variables = backward(*given, variables=variables) if variables else (backward(*given), [])
        found = nest.flatten(found)
        if len(found) != len(arguments) or len(of_variables) != len(variables):
            raise ValueError(
                f"the custom gradient must give {len(arguments)} gradients for arguments and {len(variables)} for "
                f"variables, but gave {len(found)} and {len(of_variables)}"
            )
        return [*[None] * len(outputs), *(found[i] for i in positions), *of_variables]

    inputs = [*outputs, *(graph_input(arguments[i]) for i in positions), *map(graph_input, variables)]
    tied = engine.op("IdentityN", inputs, _gradient=differentiate)
    return nest.pack_sequence_as(result, tied[: len(outputs)], expand_composites=True)


@export("custom_gradient")
def custom_gradient(f: Any = None) -> Any:
    return _decorate_with_gradient if f is None else _decorate_with_gradient(f)


def _decorate_with_gradient(f: Callable[..., Any]) -> Any:

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        # The instance of a method is not differentiated, and has no place among the gradients.
        if args and getattr(getattr(type(args[0]), decorated.__name__, None), "__wrapped__", None) is f:
            return _with_custom_gradient(functools.partial(f, args[0]), args[1:], kwargs)
        return _with_custom_gradient(f, args, kwargs)

    return decorated


@export("recompute_grad")
def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    @custom_gradient
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        def backward(*upstream: Any, variables: Any = None) -> Any:
            with GradientTape() as tape:
                tape.watch(args)
                result = f(*args, **kwargs)
            found = tape.gradient(result, (args, variables or []), upstream, UnconnectedGradients.ZERO)
            return found if variables else found[0]

        return f(*args, **kwargs), backward

    return recomputed


@export("grad_pass_through")
def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    def backward(*upstream: Any, variables: Any = None) -> Any:
        return (upstream, [None] * len(variables)) if variables else upstream

    return custom_gradient(lambda *args, **kwargs: (f(*args, **kwargs), backward))


@export("gradients")
def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    if engine.executing_eagerly():
        raise RuntimeError("tf.gradients works only inside a tf.function. In eager code, use tf.GradientTape")
    targets, sources = [engine.convert_to_tensor(y) for y in nest.flatten(ys)], nest.flatten(xs)
    seeds = [None] * len(targets) if grad_ys is None else nest.flatten(grad_ys)
    upstream = [tf.ones_like(y) if seed is None else seed for y, seed in zip(targets, seeds)]
    stops = [] if stop_gradients is None else [graph_input(stop) for stop in nest.flatten(stop_gradients)]
    found = engine.symbolic_gradients(targets, upstream, [graph_input(source) for source in sources], stops)
    if UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO:
        return [tf.zeros_like(source) if gradient is None else gradient for source, gradient in zip(sources, found)]
    return found


@export("hessians")
def hessians(
    ys: Any, xs: Any, gate_gradients: bool = False, aggregation_method: Any = None, name: str = "hessians"
) -> list[Any]:
    results = []
    for source, first in zip(nest.flatten(xs), gradients(ys, xs)):
        flat = tf.reshape(first, [-1])
        rows = [gradients(flat[i], source, unconnected_gradients="zero")[0] for i in range(source.shape.num_elements())]
        results.append(tf.reshape(tf.stack(rows), source.shape + source.shape))
    return results
