"""Which names a piece of syntax reads and binds."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .source import parameter_names
from .syntax import UnsupportedSyntaxError

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SUSPENSIONS = (ast.Yield, ast.YieldFrom, ast.Await)


class Member(NamedTuple):
    """An assigned attribute or item, such as `box.total` or `counts['even']`."""

    text: str
    support: frozenset[str]  # The names that must exist for it to be found.


class Activity:
    """The effect of some nodes on the scope that they are in."""

    __slots__ = ("reads", "binds", "members", "globals", "nonlocals", "closures")

    def __init__(self, *nodes: Any) -> None:
        self.reads: set[str] = set()
        self.binds: set[str] = set()
        self.members: set[Member] = set()
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.closures: list[tuple[int, set[str]]] = []  # For each `def`: its line and the outer names that it reads.
        for node in nodes:
            if node is not None:
                self._visit(node)

    def merge(self, other: Activity) -> None:
        self.reads |= other.reads
        self.binds |= other.binds
        self.members |= other.members
        self.globals |= other.globals
        self.nonlocals |= other.nonlocals
        self.closures += other.closures

    def _visit(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Name:
            (self.reads if type(node.ctx) is ast.Load else self.binds).add(node.id)
        elif kind is ast.Constant:
            pass
        elif kind is ast.Attribute or kind is ast.Subscript:
            if type(node.ctx) is ast.Store and (member := _member(node)):
                self.members.add(member)
            self._visit(node.value)
            if kind is ast.Subscript:
                self._visit(node.slice)
            elif node.attr.startswith("__") and not node.attr.endswith("__"):
                raise UnsupportedSyntaxError(f"it uses the private name {node.attr}")
        elif kind is ast.Lambda:
            self._visit(node.args)
            self.reads |= Activity(node.body).reads.difference(parameter_names(node))
        elif kind is ast.FunctionDef or kind is ast.AsyncFunctionDef or kind is ast.ClassDef:
            self._visit_definition(node)
        elif kind in _COMPREHENSIONS:
            self._visit_comprehension(node)
        elif kind is ast.Global:
            self.globals.update(node.names)
        elif kind is ast.Nonlocal:
            self.nonlocals.update(node.names)
        elif kind is ast.alias:
            self.binds.add(node.asname or node.name.partition(".")[0])
        elif kind in _SUSPENSIONS:
            raise UnsupportedSyntaxError("it has a generator or a coroutine in it")
        else:
            if kind is ast.AugAssign and type(node.target) is ast.Name:
                self.reads.add(node.target.id)
            elif kind is ast.ExceptHandler and node.name:
                self.binds.add(node.name)
            elif kind.__name__ == "Match":
                raise UnsupportedSyntaxError("it has a `match` statement")
            for field in node._fields:
                child = getattr(node, field, None)
                for item in child if type(child) is list else (child,):
                    if isinstance(item, ast.AST) and item._fields:
                        self._visit(item)

    def _visit_definition(self, node: Any) -> None:
        is_class = type(node) is ast.ClassDef
        for part in (*node.decorator_list, *([*node.bases, *node.keywords] if is_class else [node.args])):
            self._visit(part)
        inner = Activity(*node.body)
        free = (inner.reads - inner.binds - inner.globals).difference(() if is_class else parameter_names(node))
        self.reads |= free | inner.nonlocals
        self.binds.add(node.name)
        self.closures.append((node.lineno, free))

    def _visit_comprehension(self, node: Any) -> None:
        inner = Activity(*ast.iter_child_nodes(node))
        targets = Activity(*(generator.target for generator in node.generators)).binds
        self.reads |= inner.reads - targets
        self.binds |= inner.binds - targets  # By `:=`.
        self._visit(node.generators[0].iter)


def _member(node: ast.expr) -> Member | None:
    if isinstance(node, ast.Name):
        return Member(node.id, frozenset([node.id]))
    owner = _member(node.value) if isinstance(node, (ast.Attribute, ast.Subscript)) else None
    if owner is None:
        return None
    if isinstance(node, ast.Attribute):
        return Member(f"{owner.text}.{node.attr}", owner.support)
    assert isinstance(node, ast.Subscript)
    if isinstance(node.slice, ast.Constant):
        return Member(f"{owner.text}[{node.slice.value!r}]", owner.support)
    key = _member(node.slice)
    return key and Member(f"{owner.text}[{key.text}]", owner.support | key.support)
