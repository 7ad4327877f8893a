"""Finds the syntax tree of a code object."""

from __future__ import annotations

import ast
import linecache
import warnings
from types import CodeType
from typing import Any, Union

from .syntax import UnsupportedSyntaxError, clone

Definition = Union[ast.FunctionDef, ast.Lambda]

_parsed: dict[str, tuple[list[str], dict[int, list[Definition]]]] = {}


def find_definition(code: CodeType, module_globals: dict[str, Any]) -> Definition:
    """A private copy of the definition of `code`."""
    found = [
        node
        for node in _parse(code.co_filename, module_globals).get(code.co_firstlineno, ())
        if getattr(node, "name", "<lambda>") == code.co_name and parameter_names(node) == _parameters_of(code)
    ]
    if len(found) > 1:
        found = _narrow_by_position(found, code)
    if len(found) != 1:
        raise UnsupportedSyntaxError("its definition cannot be told apart in the source")
    return clone(found[0])


def parameter_names(node: Any) -> list[str]:
    """In the order of a code object's variables."""
    spec = node.args
    parameters = [*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg]
    return [parameter.arg for parameter in parameters if parameter]


def _parameters_of(code: CodeType) -> list[str]:
    starred = bool(code.co_flags & 0x04) + bool(code.co_flags & 0x08)
    return list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred])


def _parse(filename: str, module_globals: dict[str, Any]) -> dict[int, list[Definition]]:
    """The file's definitions by their first line, each before those inside it."""
    lines = linecache.getlines(filename, module_globals)
    if not lines:
        raise UnsupportedSyntaxError("its source is not available")
    cached = _parsed.get(filename)
    if cached is None or cached[0] is not lines:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # The user saw them when the file was first compiled.
                cached = _parsed[filename] = (lines, _by_line(ast.parse("".join(lines), filename)))
        except (SyntaxError, ValueError) as error:
            raise UnsupportedSyntaxError("its source does not parse") from error
    return cached[1]


def _by_line(tree: ast.AST) -> dict[int, list[Definition]]:
    found: dict[int, list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            found.setdefault((getattr(node, "decorator_list", None) or [node])[0].lineno, []).append(node)
    return found


def _narrow_by_position(found: list[Any], code: CodeType) -> list[Any]:
    """Of several lambdas on one line, the innermost whose body holds all the instructions. Needs Python 3.11."""
    if not hasattr(code, "co_positions"):
        return found
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if column is not None and (column, end_column) != (0, 0)
    ]

    def holds_all(body: Any) -> bool:
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return all(start <= first and last <= end for first, last in spans)

    return [node for node in found if holds_all(node.body)][-1:] if spans else found
