"""What the user's source has at a place that an exception passed through."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ..sites import Sites
from ..source.outline import LOOPS, first_line
from ..source.statements import FUNCTIONS

# What AutoGraph cannot convert, in the order in which it stumbles.
OBSTACLES = ("loop_else", "yield", "private_name", "assignment_expression", "match", "annotation")


def _statements_in(node: ast.AST) -> Iterator[Any]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _statements_in(child)


def statements_around(sites: Sites, file: str, line: int) -> list[Any]:
    """Outermost first."""
    path: list[Any] = [sites.outline(file).tree]
    while inner := [each for each in _statements_in(path[-1]) if each.lineno <= line <= each.end_lineno]:
        path.append(inner[-1])
    return path[1:]


def own_nodes(statement: ast.AST) -> Iterator[Any]:
    """The statement and its expressions, without those of the statements in its blocks."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from own_nodes(child)


def is_control_flow(statement: ast.AST) -> bool:
    """Whether it has what AutoGraph turns into ops, when that is decided by a tensor."""
    kinds = (ast.If, *LOOPS, ast.IfExp, ast.BoolOp, ast.Not, ast.Assert)
    return any(isinstance(node, kinds) for node in own_nodes(statement))


def calls_method(statement: ast.AST, names: tuple[str, ...]) -> bool:
    return any(isinstance(node, ast.Call) and getattr(node.func, "attr", "") in names for node in own_nodes(statement))


def obstacle_in(sites: Sites, code: CodeType) -> tuple[str, int] | None:
    """In a function that AutoGraph gave up on, the sort and the line of the statement that it cannot convert."""
    for function in ast.walk(sites.outline(code.co_filename).tree):
        if isinstance(function, FUNCTIONS) and (function.name, first_line(function)) == (
            code.co_name,
            code.co_firstlineno,
        ):
            found = [each for node in ast.walk(function) for each in _obstacles_at(node)]
            return min(found, key=lambda each: (OBSTACLES.index(each[0]), each[1]), default=None)
    return None


def _obstacles_at(node: Any) -> Iterator[tuple[str, int]]:
    if isinstance(node, LOOPS) and node.orelse:
        yield "loop_else", node.lineno
    elif isinstance(node, (ast.Yield, ast.YieldFrom)):
        yield "yield", node.lineno
    elif isinstance(node, ast.Attribute) and node.attr.startswith("__") and not node.attr.endswith("__"):
        yield "private_name", node.lineno
    elif isinstance(node, ast.NamedExpr):
        yield "assignment_expression", node.lineno
    elif type(node).__name__ == "Match":
        yield "match", node.lineno
    elif isinstance(node, (ast.If, *LOOPS)):
        # A block becomes a function that declares its variables `nonlocal`, and Python lets none of those be annotated.
        annotated = (each for each in _statements_in(node) if isinstance(each, ast.AnnAssign))
        yield from (("annotation", each.lineno) for each in annotated if isinstance(each.target, ast.Name))


def line_of_try_for(classes: set[str], statements: list[Any], line: int) -> int:
    """Of the innermost `try` around a line, in the same function, that is meant to survive such an error. Or 0."""
    for statement in reversed(statements):
        if isinstance(statement, FUNCTIONS):
            break
        if isinstance(statement, ast.Try) and line <= (statement.body[-1].end_lineno or 0):
            handler = next((each for each in statement.handlers if classes & _classes_caught(each)), None)
            if handler is not None and not isinstance(handler.body[-1], ast.Raise):
                return statement.lineno
    return 0


def _classes_caught(handler: ast.ExceptHandler) -> set[str]:
    if handler.type is None:
        return {"BaseException"}
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {getattr(kind, "attr", None) or getattr(kind, "id", "") for kind in kinds}
