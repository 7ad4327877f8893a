"""An outline as the session stores it. engine/analysis/outline.h declares the fields."""

from __future__ import annotations

import ast
import io
import itertools
import json
import tokenize

from .independence import independent_calls
from .outline import LOOPS, Outline, first_line
from .statements import FUNCTIONS, Scope
from .tree import tree_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Row = dict[str, Any]

SCOPE_KINDS: dict[type, str] = {ast.ClassDef: "class", ast.Lambda: "lambda", ast.Module: "module"}
SCOPE_KINDS.update(dict.fromkeys(FUNCTIONS, "def"))


def summarize(outline: Outline) -> dict[str, Any]:
    return _Summary(outline).read()


class _Summary:
    def __init__(self, outline: Outline) -> None:
        self._tree = outline.tree
        self._bytes = outline.text.encode(errors="replace")
        self._line_starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]
        self._rows: dict[str, list[Row]] = {"scopes": [], "imports": [], "loops": [], "calls": []}
        self._assigned: dict[ast.AST, str] = {}
        self._imported: set[str] = set()
        self._discarded: set[ast.AST] = set()
        self._independent: set[ast.Call] = set()

    def read(self) -> dict[str, Any]:
        # With no recursion, since a long chain of operators is deeper than Python's stack allows.
        pending: list[tuple[Any, int]] = [(self._tree, -1)]
        while pending:
            node, scope = pending.pop()
            if type(node) in SCOPE_KINDS:
                pending += reversed(list(self._enter_scope(node, scope)))
            elif not isinstance(node, (ast.Name, ast.Constant)):
                self._note(node, scope)
                pending += [(child, scope) for child in ast.iter_child_nodes(node)][::-1]
        self._rows["calls"].sort(key=lambda call: call["start"])
        return {"encoding": self._encoding(), "tree": tree_rows(self._tree, self._line_starts), **self._rows}

    def _encoding(self) -> str:
        try:
            return tokenize.detect_encoding(io.BytesIO(self._bytes).readline)[0]
        except SyntaxError:
            return ""

    def _enter_scope(self, node: Any, outer: int) -> Iterator[tuple[ast.AST, int]]:
        """Adds the scope, and gives its parts, each with the scope in which it runs."""
        kind = SCOPE_KINDS[type(node)]
        name = getattr(node, "name", f"<{kind}>")
        bound = [each for each, how in Scope(name, None, node).bindings.items() if how == "local"]
        row = {"kind": kind, "name": name, "parent": outer, "names": bound, "parameters": _parameters_of(node)}
        if kind != "module":
            row.update(first_line=first_line(node), line=node.lineno, end_line=node.end_lineno)
        inner = len(self._rows["scopes"])
        self._rows["scopes"].append(row)
        for decorator in getattr(node, "decorator_list", ()):
            if not isinstance(decorator, ast.Call):
                self._rows["calls"].append({**self._call(decorator, decorator, outer), "has_brackets": False})
        body = set(node.body) if isinstance(node.body, list) else {node.body}
        return ((child, inner if child in body else outer) for child in ast.iter_child_nodes(node))

    def _note(self, node: Any, scope: int) -> None:
        self._independent.update(independent_calls(node, self._imported))
        if isinstance(node, ast.Call):
            arguments = sorted(map(self._argument, (*node.args, *node.keywords)), key=lambda row: row["start"])
            row: Row = {"arguments": arguments, "assigned_to": self._assigned.get(node, "")}
            row.update(independent=node in self._independent, discarded=node in self._discarded)
            self._rows["calls"].append(self._call(node, node.func, scope) | row)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(node.value, ast.Call):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            self._assigned[node.value] = getattr(target, "attr", getattr(target, "id", ""))
        elif isinstance(node, ast.Expr):
            self._discarded.add(node.value)
        elif isinstance(node, LOOPS):
            keyword = "while" if isinstance(node, ast.While) else "for"
            row = {"scope": scope, "keyword": keyword, "line": node.lineno, "end_line": node.body[-1].end_lineno}
            self._rows["loops"].append(row)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._rows["imports"] += ({"scope": scope, "line": node.lineno, **row} for row in _imports_of(node))
            self._imported.update(row["name"] for row in _imports_of(node))

    def _call(self, node: ast.expr, callee: ast.expr, scope: int) -> Row:
        row = {"scope": scope, "line": node.lineno, "callee_line": callee.end_lineno, "callee": _dotted(callee)}
        return row | self._span(node)

    def _argument(self, node: ast.AST) -> Row:
        is_keyword = isinstance(node, ast.keyword)
        value = node.value if isinstance(node, ast.keyword) else node
        row = self._span(node) | {"value_start": self._span(value)["start"], "value_end": self._span(value)["end"]}
        if isinstance(node, ast.keyword) and node.arg:
            row["keyword"] = node.arg
        elif is_keyword or isinstance(node, ast.Starred):
            row["starred"] = True
        if _makes_text(value):
            row.update(makes_text=True, pieces=_pieces_of(value))
        return row

    def _span(self, node: Any) -> Row:
        starts = self._line_starts
        return {"start": starts[node.lineno] + node.col_offset, "end": starts[node.end_lineno] + node.end_col_offset}


def _dotted(node: ast.expr) -> str:
    names = ""
    while isinstance(node, ast.Attribute):
        names, node = f".{node.attr}{names}", node.value
    return getattr(node, "id", "") + names


def _imports_of(node: ast.Import | ast.ImportFrom) -> Iterator[Row]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            yield {"name": alias.asname or alias.name, "target": module + alias.name}
        else:
            package = alias.name.partition(".")[0]
            yield {"name": alias.asname or package, "target": alias.name if alias.asname else package}


def _parameters_of(node: Any) -> list[Row]:
    if not hasattr(node, "args"):
        return []
    positional = [*node.args.posonlyargs, *node.args.args]
    defaults = [None] * (len(positional) - len(node.args.defaults)) + node.args.defaults + node.args.kw_defaults
    pairs = zip([*positional, *node.args.kwonlyargs], defaults)
    return [{"name": parameter.arg, "default_value": _literal_text(default)} for parameter, default in pairs]


def _literal_text(node: ast.expr | None) -> str:
    try:
        return repr(ast.literal_eval(node)) if node else ""
    except (ValueError, TypeError):
        return ""


def _makes_text(node: ast.AST) -> bool:
    while isinstance(node, ast.BinOp):
        if _makes_text(node.right) or isinstance(node.op, ast.Mod) and type(getattr(node.left, "value", 0)) is str:
            return True
        node = node.left
    if isinstance(node, ast.Call):
        return _dotted(node.func).rpartition(".")[2] in ("str", "repr", "format", "join")
    return isinstance(node, ast.JoinedStr)


def _pieces_of(node: ast.AST) -> list[str]:
    parts = node.values if isinstance(node, ast.JoinedStr) else []
    return [
        ast.unparse(part.value) if isinstance(part, ast.FormattedValue) else _quoted(part.value)  # type: ignore[attr-defined]
        for part in parts
    ]


def _quoted(text: str) -> str:
    # JSON's escapes are also Python's, and its quotes are those that most code uses.
    return json.dumps(text, ensure_ascii=False)
