"""The statements that bind each name or attribute, or add to the container behind it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from .outline import LOOPS, Outline

ADDING_METHODS = frozenset(["append", "appendleft", "add", "extend", "insert", "update", "setdefault", "put"])


class Keeper(NamedTuple):
    line: int
    function: str
    adds: bool
    repeats: bool  # It is in a loop.


def keepers_of(outline: Outline) -> dict[str, list[Keeper]]:
    """By the last name of what is bound or added to: `rows` for `self.rows[key].append(x)`."""
    found: dict[str, list[Keeper]] = {}
    pending: list[tuple[ast.AST, str, bool]] = [(outline.tree, "<module>", False)]
    while pending:
        node, function, repeats = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            found.setdefault(node.name, []).append(Keeper(node.lineno, function, False, False))
            function, repeats = node.name, False
        for target, adds in _targets(node):
            while isinstance(target, ast.Subscript):
                target, adds = target.value, True
            if name := getattr(target, "id", None) or getattr(target, "attr", None):
                found.setdefault(name, []).append(Keeper(target.lineno, function, adds, repeats))
        children = reversed(list(ast.iter_child_nodes(node)))
        pending += [(child, function, repeats or isinstance(node, LOOPS)) for child in children]
    return found


def _targets(node: ast.AST) -> list[tuple[ast.expr, bool]]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ADDING_METHODS:
        return [(node.func.value, True)]
    if isinstance(node, ast.withitem):  # As a tape that is entered again.
        return [(node.context_expr, True)]
    if isinstance(node, ast.AugAssign):
        return [(node.target, True)]
    if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
        return [(node, False)]
    return []
