"""Builders for the syntax that conversion adds, each placed on the user's line that it stands for."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable
from typing import Any

OPERATORS = "ag__"

_LOAD = ast.Load()
_STORE = ast.Store()
_NO_TYPE_PARAMETERS: dict[str, Any] = {"type_params": []} if sys.version_info >= (3, 12) else {}

_BLOCK_FIELDS = ("body", "orelse", "finalbody")

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While)


class UnsupportedSyntaxError(Exception):
    """The function has to run as it was written."""


def blocks(statement: ast.stmt) -> list[tuple[Any, str]]:
    """Where a statement keeps statements of the same scope, as (node, field)."""
    if isinstance(statement, DEFINITIONS):
        return []
    fields = statement.__dict__
    found: list[tuple[Any, str]] = [(statement, field) for field in _BLOCK_FIELDS if fields.get(field)]
    return found + [(handler, "body") for handler in fields.get("handlers", ())]


def clone(node: Any) -> Any:
    """A deep copy, many times faster than `copy.deepcopy`."""
    if type(node) is list:
        return [clone(item) for item in node]
    if not isinstance(node, ast.AST) or not node._fields and not node._attributes:
        return node
    copy = ast.AST.__new__(type(node))
    copy.__dict__ = {field: clone(value) for field, value in node.__dict__.items()}
    return copy


class At:
    """Makes nodes that sit at the start of `origin`."""

    def __init__(self, origin: Any) -> None:
        line, column = origin.lineno, origin.col_offset
        self._place: dict[str, Any] = {
            "lineno": line,
            "end_lineno": line,
            "col_offset": column,
            "end_col_offset": origin.end_col_offset if origin.end_lineno == line else column,
        }

    def node(self, kind: Any, **fields: Any) -> Any:
        return kind(**fields, **self._place)

    def constant(self, value: Any) -> ast.expr:
        return ast.Constant(value, **self._place)

    def load(self, name: str) -> ast.expr:
        return ast.Name(name, _LOAD, **self._place)

    def store(self, name: str) -> ast.expr:
        return ast.Name(name, _STORE, **self._place)

    def assign(self, name: str, value: ast.expr) -> ast.stmt:
        return ast.Assign([self.store(name)], value, **self._place)

    def unless(self, flag: str) -> ast.expr:
        return ast.UnaryOp(ast.Not(), self.load(flag), **self._place)

    def operator(self, name: str) -> ast.expr:
        return ast.Attribute(self.load(OPERATORS), name, _LOAD, **self._place)

    def call(self, operator: str, *arguments: ast.expr) -> ast.Call:
        return ast.Call(self.operator(operator), list(arguments), [], **self._place)

    def thunk(self, value: ast.expr) -> ast.expr:
        return ast.Lambda(self._parameters(()), value, **self._place)

    def function(self, name: str, parameters: Iterable[str], body: list[ast.stmt]) -> ast.FunctionDef:
        return self.node(
            ast.FunctionDef,
            name=name,
            args=self._parameters(parameters),
            body=body or [self.node(ast.Pass)],
            decorator_list=[],
            **_NO_TYPE_PARAMETERS,
        )

    def _parameters(self, names: Iterable[str]) -> ast.arguments:
        parameters = [ast.arg(name, **self._place) for name in names]
        return ast.arguments(posonlyargs=[], args=parameters, kwonlyargs=[], kw_defaults=[], defaults=[])


class Namer:
    """Hands out names that the function does not use."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def fresh(self, stem: str) -> str:
        name, count = stem, 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name
