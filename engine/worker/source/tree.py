"""A syntax tree as rows of text, from which engine/analysis/fixes/syntax.h builds it again."""

from __future__ import annotations

import ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These become the text of their parent's row, or say nothing.
WITHOUT_A_ROW = (ast.expr_context, ast.operator, ast.unaryop, ast.cmpop, ast.boolop)
MAX_LITERAL = 60


def tree_rows(tree: ast.AST, line_starts: list[int]) -> str:
    """A line for each node, parents first: its kind, role, parent, whether it is stored, lines, offsets and text."""
    rows: list[str] = []
    pending: list[tuple[Any, str, int, str, str]] = [(tree, "file", -1, "0 0 0 0", "")]
    while pending:
        node, role, parent, span, module = pending.pop()
        if getattr(node, "end_col_offset", None) is not None:
            start, end = line_starts[node.lineno] + node.col_offset, line_starts[node.end_lineno] + node.end_col_offset
            span = f"{node.lineno} {node.end_lineno} {start} {end}"
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
        stored = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
        children = [
            (child, field, len(rows), span, module)
            for field, value in ast.iter_fields(node)
            for child in (value if isinstance(value, list) else [value])
            if isinstance(child, ast.AST) and not isinstance(child, WITHOUT_A_ROW)
        ]
        rows.append(f"{type(node).__name__} {role} {parent} {stored:d} {span} {_text_of(node, module)}\n")
        pending += reversed(children)
    return "".join(rows)


def _text_of(node: Any, module: str) -> str:
    if isinstance(node, ast.Constant):
        is_huge = isinstance(node.value, int) and node.value.bit_length() > 64  # Python may refuse to spell it.
        return "..." if is_huge else ascii(node.value)[:MAX_LITERAL]
    if isinstance(node, ast.alias):
        package = node.name.partition(".")[0]
        return f"{node.asname or package} {module}{node.name if module or node.asname else package}"
    if isinstance(node, (ast.Global, ast.Nonlocal)):
        return " ".join(node.names)
    if isinstance(node, ast.FormattedValue):
        return chr(node.conversion) if node.conversion > 0 else ""
    if isinstance(node, ast.Compare):
        return type(node.ops[0]).__name__
    if hasattr(node, "op"):
        return type(node.op).__name__
    names = (getattr(node, field, None) for field in ("id", "attr", "arg", "name"))
    return next((name for name in names if isinstance(name, str)), "")
