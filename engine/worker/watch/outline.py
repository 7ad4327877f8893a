"""What each line of a source file reads, calls and stores, worked out once from its syntax tree."""

from __future__ import annotations

import ast
import linecache
import warnings

from .statements import Loop, Scope, Statement, StatementReader

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)


class Outlines:
    def __init__(self) -> None:
        self._files: dict[str, dict[int, list[Statement]]] = {}

    def of(self, file: str) -> dict[int, list[Statement]]:
        """The statements on each line. A compound statement has the lines of its header."""
        lines = self._files.get(file)
        if lines is None:
            lines = self._files[file] = {}
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # Python has shown them already.
                    tree = ast.parse("".join(linecache.getlines(file)))
            except (SyntaxError, ValueError):
                return lines  # The file has been changed since it was loaded.
            _Outliner(file, lines).block(tree.body, _Context(Scope("<module>", None, tree)))
        return lines


class _Context:
    """What surrounds a statement inside its function."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.loops: tuple[Loop, ...] = ()
        self.runs_once = False
        self.condition: ast.expr | None = None

    def inside(self, node: ast.stmt, loop: Loop | None) -> _Context:
        inner = _Context(self.scope)
        inner.loops = (*self.loops, loop) if loop else self.loops
        inner.runs_once = self.runs_once or _is_init_scope(node)
        return inner


class _Outliner:
    def __init__(self, file: str, lines: dict[int, list[Statement]]) -> None:
        self._file = file
        self._lines = lines

    def block(self, nodes: list[ast.stmt], context: _Context, sets_up: bool = False) -> None:
        for node in nodes:
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                self.block(node.body, _Context(Scope(node.name, context.scope, node)))
            else:
                self._statement(node, context, sets_up)

    def _statement(self, node: ast.stmt, context: _Context, sets_up: bool) -> None:
        statement = Statement(self._file, node.lineno, context.scope, StatementReader(node, context.condition))
        statement.loops, statement.runs_once, statement.sets_up = context.loops, context.runs_once, sets_up
        statement.loop = Loop(self._file, context.scope.name, node) if isinstance(node, LOOPS) else None
        body = getattr(node, "body", None) or [part.pattern for part in getattr(node, "cases", ())]
        last = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
        for line in range(node.lineno, last + 1):
            self._lines.setdefault(line, []).append(statement)

        if hasattr(node, "body"):
            inner = context.inside(node, statement.loop)
            if isinstance(node, ast.If) and body[0].lineno == node.lineno:
                inner.condition = node.test  # Its line runs whether or not the body does.
            self.block(node.body, inner, _only_sets_up(node, context.scope))
        for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self.block(part.body, context)
        self.block([*getattr(node, "orelse", ()), *getattr(node, "finalbody", ())], context)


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
