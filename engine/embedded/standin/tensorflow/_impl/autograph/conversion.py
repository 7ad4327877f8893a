"""Compiles the converted form of a code object, once, and makes functions of it."""

from __future__ import annotations
import __future__

import ast
import functools
import warnings
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

from .activity import Activity
from .rewrite import rewrite
from .source import find_definition
from .syntax import OPERATORS, At, Namer, UnsupportedSyntaxError


class Conversion:
    """Raises UnsupportedSyntaxError for a function that has to run as it was written."""

    def __init__(self, function: FunctionType, operators: Any) -> None:
        original = function.__code__
        definition = find_definition(original, function.__globals__)
        _strip_header(definition)
        at = At(definition)
        if isinstance(definition, ast.Lambda):
            Activity(definition)
            self._statement = at.assign("tf__lambda", definition)
        else:
            # Under its own name the function would hide the global or outer one from its own body.
            definition.name = f"tf__{definition.name}"
            self._statement = definition
        rewrite(definition, Namer(_names_in(original)), "__class__" in original.co_freevars)
        self._code = _compile(self._statement, original)
        self._operators = CellType(operators)
        try:
            self._cells = [
                None if name == OPERATORS else original.co_freevars.index(name) for name in self._code.co_freevars
            ]
        except ValueError:
            raise UnsupportedSyntaxError("its source has changed since it was loaded") from None

    @functools.cached_property
    def source(self) -> str:
        return ast.unparse(self._statement) + "\n"

    def bind(self, function: FunctionType) -> FunctionType:
        """The converted twin of `function`, which shares its globals, closure and defaults."""
        cells: Any = function.__closure__
        closure = tuple([self._operators if index is None else cells[index] for index in self._cells])
        converted = FunctionType(self._code, function.__globals__, function.__name__, function.__defaults__, closure)
        converted.__kwdefaults__ = function.__kwdefaults__
        return converted


def _strip_header(definition: Any) -> None:
    """Decorators, defaults and annotations were evaluated when the function was defined."""
    spec = definition.args
    spec.defaults, spec.kw_defaults = [], [None] * len(spec.kwonlyargs)
    for parameter in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg):
        if parameter:
            parameter.annotation = None
    if isinstance(definition, ast.FunctionDef):
        definition.decorator_list, definition.returns = [], None
        vars(definition).get("type_params", []).clear()


def _nested_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_varnames + code.co_names + code.co_freevars + code.co_cellvars
    for nested in _nested_code(code):
        yield from _names_in(nested)


def _compile(statement: ast.stmt, original: CodeType) -> CodeType:
    """Compiles the definition inside a scope that gives its free names their original meaning."""
    at = At(statement)
    module = ast.Module([at.function("scope", (OPERATORS, *original.co_freevars), [statement])], [])
    flags = original.co_flags & __future__.annotations.compiler_flag
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            code = compile(module, original.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        raise UnsupportedSyntaxError(f"its converted form does not compile ({error.msg})") from error
    (code,) = _nested_code(_nested_code(code)[0])
    identity: dict[str, Any] = {"co_name": original.co_name}
    if hasattr(original, "co_qualname"):
        identity["co_qualname"] = original.co_qualname
    return code.replace(**identity)
