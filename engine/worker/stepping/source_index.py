"""The statements and functions of the user's files. Steps follow these, whatever AutoGraph turned them into."""

from __future__ import annotations

import ast
import functools
import linecache

LOOPS = (ast.For, ast.While)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Statement:
    def __init__(self, node: ast.stmt, parent: Statement | None) -> None:
        self.node = node
        self.parent = parent
        self.line = node.lineno
        self.first_line = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
        self.last_line = node.end_lineno or node.lineno
        self.is_loop = isinstance(node, LOOPS)

    def contains(self, other: Statement | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def enclosing_loop(self) -> Statement | None:
        outer = self.parent
        while outer is not None and not isinstance(outer.node, (*LOOPS, *FUNCTIONS)):
            outer = outer.parent
        return outer if outer is not None and outer.is_loop else None

    def function_named(self, name: str) -> Statement | None:
        outer: Statement | None = self
        while outer is not None and not (isinstance(outer.node, FUNCTIONS) and outer.node.name == name):
            outer = outer.parent
        return outer

    @functools.cached_property
    def names(self) -> list[str]:
        """The names that occur in it, in order. Any other local is AutoGraph's."""
        named = [node for node in ast.walk(self.node) if isinstance(node, (ast.Name, ast.arg))]
        named.sort(key=lambda node: (node.lineno, node.col_offset))
        return list(dict.fromkeys(node.id if isinstance(node, ast.Name) else node.arg for node in named))

    @functools.cached_property
    def outer_names(self) -> set[str]:
        declarations = [node for node in ast.walk(self.node) if isinstance(node, (ast.Global, ast.Nonlocal))]
        return {name for node in declarations for name in node.names}

    @functools.cached_property
    def touched(self) -> list[tuple[tuple[str, ...], bool]]:
        """The dotted paths that a simple statement may change, and for each whether it only rebinds a name."""
        found = []
        for node in () if hasattr(self.node, "body") else ast.walk(self.node):
            stored = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                found.append((_path(node.func.value), False))
            elif stored and isinstance(node, ast.Subscript):
                found.append((_path(node.value), False))
            elif stored:
                found.append((_path(node), isinstance(node, ast.Name)))
        return [entry for entry in dict.fromkeys(found) if entry[0]]


def _path(node: ast.AST) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        base = _path(node.value)
        return (*base, node.attr) if base else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


@functools.cache
def statements_of(file: str) -> dict[int, Statement]:
    """The innermost statement at each line."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return {}
    by_line: dict[int, Statement] = {}

    def visit(node: ast.AST, parent: Statement | None) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                statement = Statement(child, parent)
                by_line.update(dict.fromkeys(range(statement.first_line, statement.last_line + 1), statement))
                visit(child, statement)
            elif not isinstance(child, ast.expr):
                visit(child, parent)

    visit(tree, None)
    return by_line
