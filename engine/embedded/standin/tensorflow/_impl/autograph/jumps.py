"""Replaces `break`, `continue` and `return` by flags, so that every block of a function runs to its end."""

from __future__ import annotations

import ast
from typing import Any, Callable

from .syntax import LOOPS, At, Namer, UnsupportedSyntaxError, blocks

Block = list[ast.stmt]


def lower_jumps(function: ast.FunctionDef, names: Namer) -> None:
    """A `for` that can end early gets the attribute `extra_test`: the condition for one more iteration."""
    function.body = _lower_loop_jumps(function.body, names)
    if not any(_contains(statement, ast.Return) for statement in function.body if blocks(statement)):
        return
    flag, value = names.fresh("do_return"), names.fresh("retval_")

    def assign_result(statement: Any) -> Block:
        at = At(statement)
        return [at.assign(value, statement.value or at.constant(None)), at.assign(flag, at.constant(True))]

    start, end = At(function.body[0]), At(function.body[-1])
    _move_tails_into_branches(function.body)
    function.body = [
        start.assign(flag, start.constant(False)),
        start.assign(value, start.operator("NO_RESULT")),
        *_replace(function.body, ast.Return, flag, assign_result),
        end.node(ast.Return, value=end.call("result", end.load(value), end.load(flag))),
    ]


def _contains(statement: ast.stmt, jump: Any) -> bool:
    if isinstance(statement, jump):
        return True
    if isinstance(statement, LOOPS) and jump is not ast.Return:
        return False
    return any(_contains(inner, jump) for node, field in blocks(statement) for inner in getattr(node, field))


def _lower_loop_jumps(block: Block, names: Namer) -> Block:
    lowered: Block = []
    for statement in block:
        for node, field in blocks(statement):
            setattr(node, field, _lower_loop_jumps(getattr(node, field), names))
        if isinstance(statement, LOOPS):
            lowered.extend(_lower_loop(statement, names))
        else:
            lowered.append(statement)
    return lowered


def _lower_loop(loop: ast.For | ast.While, names: Namer) -> Block:
    if loop.orelse:
        raise UnsupportedSyntaxError("it has a loop with an `else`")
    at = At(loop)
    before: Block = []
    breaks = any(_contains(statement, ast.Break) for statement in loop.body)
    if not breaks and not any(_contains(statement, ast.Continue) for statement in loop.body):
        return [loop]
    if breaks:
        stop = names.fresh("break_")
        before.append(at.assign(stop, at.constant(False)))
        _stop_when(loop, stop)
    skip = names.fresh("continue_")

    def raise_flags(jump: ast.stmt) -> Block:
        here = At(jump)
        return [
            here.assign(flag, here.constant(True)) for flag in ((stop, skip) if type(jump) is ast.Break else (skip,))
        ]

    body = _replace(loop.body, (ast.Break, ast.Continue), skip, raise_flags)
    first = 1 if is_loop_options(body[0]) else 0
    loop.body = [*body[:first], at.assign(skip, at.constant(False)), *body[first:]]
    return [*before, loop]


def is_loop_options(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call):
        return False
    callee = statement.value.func
    return getattr(callee, "attr", getattr(callee, "id", None)) == "set_loop_options"


def _stop_when(loop: Any, flag: str) -> None:
    at = At(loop)
    field = "test" if isinstance(loop, ast.While) else "extra_test"
    test = getattr(loop, field, None)
    going = at.unless(flag)
    setattr(loop, field, at.node(ast.BoolOp, op=ast.And(), values=[going, test]) if test else going)


def _replace(block: Block, jump: Any, flag: str, replacement: Callable[[Any], Block]) -> Block:
    """Replaces each jump, and puts what it would have skipped under `if not flag`."""
    for index, statement in enumerate(block):
        if not _contains(statement, jump):
            continue
        if isinstance(statement, jump):
            return [*block[:index], *replacement(statement), *_declarations(block[index + 1 :])]
        at = At(statement)
        # As in TensorFlow, the `else` of a `try` is not guarded, and so runs after a jump out of its body.
        for node, field in blocks(statement):
            setattr(node, field, _replace(getattr(node, field), jump, flag, replacement))
        if isinstance(statement, LOOPS):
            _stop_when(statement, flag)
        rest = _replace(block[index + 1 :], jump, flag, replacement)
        return block[: index + 1] + ([at.node(ast.If, test=at.unless(flag), body=rest, orelse=[])] if rest else [])
    return block


def _declarations(unreachable: Block) -> Block:
    return [statement for statement in unreachable if isinstance(statement, (ast.Global, ast.Nonlocal))]


def _move_tails_into_branches(block: Block) -> bool:
    """Moves what follows an `if` of which one branch always returns into the other. Tells if `block` always returns.

    As in TensorFlow the tail goes only to the end of that branch, and not into an `elif` there. That is why
    `if: return / elif: return / return` cannot be staged, while the same with two `if`s can.
    """
    statements = block[:]
    del block[:]
    destination, returns = block, False
    for statement in statements:
        destination.append(statement)
        if isinstance(statement, ast.If):
            then_returns = _move_tails_into_branches(statement.body)
            else_returns = _move_tails_into_branches(statement.orelse)
            returns |= then_returns and else_returns
            if then_returns or else_returns:
                destination = statement.orelse if then_returns else statement.body
        else:
            inner = [_move_tails_into_branches(getattr(node, field)) for node, field in blocks(statement)]
            returns |= isinstance(statement, ast.Return) or isinstance(statement, ast.With) and inner[0]
    return returns
