"""The parameters of a callable, as (name, kind, default), with the kinds of inspect.Parameter."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from tensorflow._impl.native import engine

POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
KIND_NAMES = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL", "KEYWORD_ONLY", "VAR_KEYWORD")
REQUIRED = object()

Parameter = tuple[str, int, Any]
ANY_ARGUMENTS: list[Parameter] = [("args", VAR_POSITIONAL, REQUIRED), ("kwargs", VAR_KEYWORD, REQUIRED)]

_HAS_VAR_POSITIONAL, _HAS_VAR_KEYWORD = 4, 8


def parameters_of(function: Any) -> list[Parameter]:
    if type(function) is FunctionType and not function.__dict__:
        return _parameters_of_code(function)
    if isinstance(function, engine.Dispatcher) and hasattr(function, "_parameters"):
        return function._parameters
    if isinstance(function, engine.RawOp):
        inputs = engine.describe_op(function.op_name)["inputs"]
        named = [(name, POSITIONAL_OR_KEYWORD, REQUIRED) for name in inputs]
        return [*named, ("name", POSITIONAL_OR_KEYWORD, None), ANY_ARGUMENTS[1]]
    import inspect

    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:
        return ANY_ARGUMENTS
    return [(p.name, int(p.kind), REQUIRED if p.default is p.empty else p.default) for p in found]


def _parameters_of_code(function: FunctionType) -> list[Parameter]:
    """As inspect.signature would say, in a twentieth of the time."""
    code = function.__code__
    names = iter(code.co_varnames)
    defaults = function.__defaults__ or ()
    defaults = (REQUIRED,) * (code.co_argcount - len(defaults)) + defaults
    parameters = [
        (next(names), POSITIONAL_ONLY if i < code.co_posonlyargcount else POSITIONAL_OR_KEYWORD, default)
        for i, default in enumerate(defaults)
    ]
    keyword_only = [next(names) for _ in range(code.co_kwonlyargcount)]
    if code.co_flags & _HAS_VAR_POSITIONAL:
        parameters.append((next(names), VAR_POSITIONAL, REQUIRED))
    parameters += [(name, KEYWORD_ONLY, (function.__kwdefaults__ or {}).get(name, REQUIRED)) for name in keyword_only]
    if code.co_flags & _HAS_VAR_KEYWORD:
        parameters.append((next(names), VAR_KEYWORD, REQUIRED))
    return parameters
