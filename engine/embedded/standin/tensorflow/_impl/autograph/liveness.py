"""Works out what each `if`, `while` and `for` of a function has to carry when it is staged."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .activity import Activity
from .syntax import blocks


class Carried(NamedTuple):
    binds: set[str]  # Every name that the statement's bodies assign.
    state: tuple[str, ...]  # Those that matter outside one run of a body, and assigned members. Outputs come first.
    outputs: int


class Liveness:
    """A backward analysis of one function body whose jumps have been lowered."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self._own: dict[ast.AST, Activity] = {}
        self._whole: dict[ast.AST, Activity] = {}
        self.carried: dict[ast.AST, Carried] = {}
        self.scope = self._activity(body)
        self._block(body, set(), set())

    def _activity(self, block: list[ast.stmt]) -> Activity:
        total = Activity()
        for statement in block:
            if statement not in self._whole:
                parts = blocks(statement)
                whole = own = Activity(*_header(statement)) if parts else Activity(statement)
                if parts:
                    whole = Activity()
                    whole.merge(own)
                    for node, field in parts:
                        whole.merge(self._activity(getattr(node, field)))
                self._own[statement], self._whole[statement] = own, whole
            total.merge(self._whole[statement])
        return total

    def _block(self, block: list[ast.stmt], live: set[str], on_raise: set[str]) -> set[str]:
        for statement in reversed(block):
            live = self._statement(statement, live, on_raise) | on_raise
        return live

    def _statement(self, statement: Any, after: set[str], on_raise: set[str]) -> set[str]:
        own = self._own[statement]
        kind = type(statement)
        if kind is ast.Raise or kind is ast.Return:
            return own.reads
        if kind is ast.If:
            inside = self._block(statement.body, after, on_raise) | self._block(statement.orelse, after, on_raise)
            before = inside - own.binds | own.reads
            self._record(statement, self._activity(statement.body + statement.orelse), before, after)
            return before
        if kind is ast.While or kind is ast.For:
            before = (self._block(statement.body, set(), on_raise) | after) - own.binds | own.reads
            # As in TensorFlow, a `for` counts as binding its target again even on its way out.
            self._block(statement.body, before, on_raise)
            self._record(statement, self._whole[statement], before, after)
            return before
        if hasattr(statement, "handlers"):
            after = self._block(statement.finalbody, after, on_raise)
            caught = on_raise.union(*(self._block(clause.body, after, on_raise) for clause in statement.handlers))
            return self._block(statement.body, self._block(statement.orelse, after, on_raise), caught) | own.reads
        if kind is ast.With:
            after = self._block(statement.body, after, on_raise)
        return after - own.binds | own.reads

    def _record(self, statement: Any, inside: Activity, before: set[str], after: set[str]) -> None:
        # A function that has been defined may be called at any later time, so what it reads stays live.
        before = before.union(*(free for line, free in self.scope.closures if line < statement.lineno))
        after = after.union(*(free for line, free in self.scope.closures if line <= statement.end_lineno))
        state = {name for name in inside.binds if name in before or name in after or name in self.scope.nonlocals}
        input_only = state & before - after - self.scope.nonlocals - self.scope.globals
        state.update(member.text for member in inside.members if member.support <= before)
        ordered = tuple(sorted(state, key=lambda name: (name in input_only, name)))
        self.carried[statement] = Carried(inside.binds, ordered, len(state) - len(input_only))


def _header(statement: Any) -> list[Any]:
    """The parts of a compound statement that are not statements."""
    parts = [getattr(statement, field, None) for field in ("test", "target", "iter", "extra_test")]
    parts += getattr(statement, "items", ())
    for handler in getattr(statement, "handlers", ()):
        parts.append(ast.ExceptHandler(handler.type, handler.name, []))
    return parts
