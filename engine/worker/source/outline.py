"""What each line of a source file reads, calls and stores, worked out once from its syntax tree."""

from __future__ import annotations

import ast
import functools
import warnings

from .statements import Loop, Scope, Statement

LOOPS = (ast.For, ast.AsyncFor, ast.While)


class Outline:
    """Of one text. It is empty if the text does not parse, as when a file has been changed since it was loaded."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Python has shown them already.
                self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.tree = ast.parse("")

    @functools.cached_property
    def lines(self) -> dict[int, list[Statement]]:
        """The statements on each line, outermost first. A compound statement has the lines of its header."""
        lines: dict[int, list[Statement]] = {}
        _Outliner(self.file, lines).block(self.tree.body, _Context(Scope("<module>", None, self.tree), None))
        return lines


class _Context:
    """What surrounds a statement inside its function."""

    def __init__(self, scope: Scope, parent: Statement | None) -> None:
        self.scope = scope
        self.parent = parent
        self.loops: tuple[Loop, ...] = ()
        self.runs_once = False
        self.condition: ast.expr | None = None

    def beside(self, statement: Statement) -> _Context:
        """For a compound statement's `else`, handlers and cases."""
        inner = _Context(self.scope, statement)
        inner.loops, inner.runs_once = self.loops, self.runs_once
        return inner

    def inside(self, statement: Statement) -> _Context:
        node = statement.node
        if statement.is_definition:
            return _Context(Scope(node.name, self.scope, node), statement)
        inner = self.beside(statement)
        inner.loops += (statement.loop,) if statement.loop else ()
        inner.runs_once |= _is_init_scope(node)
        if isinstance(node, ast.If) and node.body[0].lineno == node.lineno:
            inner.condition = node.test  # Its line runs whether or not the body does.
        return inner


class _Outliner:
    def __init__(self, file: str, lines: dict[int, list[Statement]]) -> None:
        self._file = file
        self._lines = lines

    def block(self, nodes: list[ast.stmt], context: _Context, sets_up: bool = False) -> None:
        for node in nodes:
            statement = Statement(self._file, node, context.scope, context.parent)
            statement.loops, statement.runs_once = context.loops, context.runs_once
            statement.condition, statement.sets_up = context.condition, sets_up
            statement.loop = Loop(self._file, context.scope.name, node) if isinstance(node, LOOPS) else None
            for line in range(first_line(node), _last_line_of_header(node) + 1):
                self._lines.setdefault(line, []).append(statement)
            if hasattr(node, "body") or hasattr(node, "cases"):
                self._parts(statement, context)

    def _parts(self, statement: Statement, context: _Context) -> None:
        node = statement.node
        self.block(getattr(node, "body", []), context.inside(statement), _only_sets_up(node, context.scope))
        for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self.block(part.body, context.beside(statement))
        self.block([*getattr(node, "orelse", ()), *getattr(node, "finalbody", ())], context.beside(statement))


def first_line(node: ast.stmt | ast.expr) -> int:
    """That of its first decorator, if it has any."""
    return (getattr(node, "decorator_list", None) or [node])[0].lineno


def _last_line_of_header(node: ast.stmt) -> int:
    body = getattr(node, "body", None) or [part.pattern for part in getattr(node, "cases", ())]
    return max(first_line(body[0]) - 1, node.lineno) if body else node.end_lineno or node.lineno


def _is_init_scope(node: ast.stmt) -> bool:
    calls = (item.context_expr for item in getattr(node, "items", ()))
    return any(isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "init_scope" for call in calls)


def _only_sets_up(node: ast.stmt, scope: Scope) -> bool:
    """Whether this is lazy initialisation: an `if` that finds something missing, and only stores things for later."""
    if not isinstance(node, ast.If) or node.orelse:
        return False
    stored: list[ast.expr] = []
    for part in node.body:
        if isinstance(part, (ast.Assign, ast.AnnAssign)):
            stored += part.targets if isinstance(part, ast.Assign) else [part.target]
        elif not (isinstance(part, ast.Expr) and isinstance(part.value, ast.Call) and _names_set_up(part.value.func)):
            return False
    # `if noise is None: noise = ...` gives a parameter its default, and keeps nothing.
    lasting = [each for each in stored if not isinstance(each, ast.Name) or scope.owner(each.id) is not scope]
    lasting += [each.value for each in stored if isinstance(each, ast.Subscript)]
    return bool(lasting) and _asked_about(node.test) in map(ast.unparse, lasting)


def _names_set_up(callee: ast.expr) -> bool:
    name = getattr(callee, "attr", getattr(callee, "id", ""))
    return any(word in name for word in ("build", "init", "setup", "create", "prepare"))


def _asked_about(test: ast.expr) -> str:
    """`x` for `x`, `not x`, `x is None` and `key not in x`, and `x.y` for `not hasattr(x, "y")`."""
    if isinstance(test, ast.UnaryOp):
        return _asked_about(test.operand)
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Is, ast.NotIn)):
        return ast.unparse(test.left if isinstance(test.ops[0], ast.Is) else test.comparators[0])
    if isinstance(test, ast.Call) and getattr(test.func, "id", "") == "hasattr" and len(test.args) == 2:
        return f"{ast.unparse(test.args[0])}.{getattr(test.args[1], 'value', '')}"
    return ast.unparse(test)
