"""Rewrites a function so that its control flow and calls go through the operators.

Each body of an `if` or a loop becomes a nested function that shares the user's variables as closure cells, under
their own names. Every node keeps its line, so tracebacks and line tracing need no source map.
"""

from __future__ import annotations

import ast
from typing import Any

from .jumps import is_loop_options, lower_jumps
from .liveness import Carried, Liveness
from .source import Definition, parameter_names
from .syntax import DEFINITIONS, OPERATORS, At, Namer, UnsupportedSyntaxError, blocks

Block = list[ast.stmt]


def rewrite(definition: Definition, names: Namer, in_class: bool) -> None:
    """Rewrites in place."""
    _FunctionRewriter(definition, names, in_class).run()


class _FunctionRewriter:
    def __init__(self, definition: Definition, names: Namer, in_class: bool) -> None:
        self._definition = definition
        self._names = names
        self._in_class = in_class
        self._parameters = parameter_names(definition)
        self._shared: set[str] = set()  # Names that nested bodies assign.

    def run(self) -> None:
        function = self._definition
        if isinstance(function, ast.Lambda):
            function.body = self._expression(function.body)
            return
        docstring = function.body[:1] if ast.get_docstring(function, clean=False) is not None else []
        function.body = function.body[len(docstring) :]
        lower_jumps(function, self._names)
        self._liveness = Liveness(function.body)
        scope = self._liveness.scope
        body = self._block(function.body)
        at = At(body[0] if body else function)
        assigned = {t.id for s in body if isinstance(s, ast.Assign) for t in s.targets if isinstance(t, ast.Name)}
        # A bare annotation makes a name local without giving it a value.
        unbound = [
            at.node(ast.AnnAssign, target=at.store(name), annotation=at.load("object"), simple=1)
            for name in sorted(self._shared.difference(self._parameters, assigned, scope.globals, scope.nonlocals))
        ]
        declarations = _declarations(at, scope.globals, scope.nonlocals)
        function.body = [*docstring, *declarations, *unbound, *body] or [at.node(ast.Pass)]

    def _block(self, block: Block) -> Block:
        return [rewritten for statement in block for rewritten in self._statement(statement)]

    def _nested(self, block: Block, carried: Carried) -> Block:
        for statement in block:  # TensorFlow gives up on this too, and the engine must not promise more.
            if isinstance(statement, ast.AnnAssign) and getattr(statement.target, "id", None) in carried.state:
                raise UnsupportedSyntaxError(
                    f"it annotates a variable inside an `if` or a loop, on line {statement.lineno}"
                )
        return self._block(block)

    def _statement(self, statement: Any) -> Block:
        kind = type(statement)
        if kind is ast.If:
            return self._if(statement)
        if kind is ast.While:
            return self._while(statement)
        if kind is ast.For:
            return self._for(statement)
        at = At(statement)
        if kind is ast.Global or kind is ast.Nonlocal:
            return []
        if kind is ast.AnnAssign:  # Python forbids annotating a name that is declared nonlocal.
            if statement.value is None:
                return []
            statement = at.node(ast.Assign, targets=[statement.target], value=statement.value)
        elif is_loop_options(statement):
            raise UnsupportedSyntaxError("set_loop_options is not the first statement of a loop")
        if kind is ast.FunctionDef:
            rewrite(statement, self._names, self._in_class)
        elif parts := blocks(statement):
            for node, field in parts:
                setattr(node, field, self._block(getattr(node, field)) or [at.node(ast.Pass)])
        elif kind not in DEFINITIONS:
            self._children(statement)
        return [statement]

    def _if(self, statement: ast.If) -> Block:
        at, carried = At(statement), self._liveness.carried[statement]
        then = self._body(at, "if_body", (), carried, self._nested(statement.body, carried))
        otherwise = self._body(at, "else_body", (), carried, self._nested(statement.orelse, carried))
        arguments = (
            at.load(then.name),
            at.load(otherwise.name),
            *self._state(at, carried),
            at.constant(carried.outputs),
        )
        return [
            then,
            otherwise,
            at.node(ast.Expr, value=at.call("if_stmt", self._expression(statement.test), *arguments)),
        ]

    def _while(self, loop: ast.While) -> Block:
        at, carried = At(loop), self._liveness.carried[loop]
        options = self._options(at, loop)
        test = self._body(at, "loop_test", (), carried, [at.node(ast.Return, value=self._expression(loop.test))])
        body = self._body(at, "loop_body", (), carried, self._nested(loop.body, carried))
        call = at.call("while_stmt", at.load(test.name), at.load(body.name), *self._state(at, carried), options)
        return [test, body, at.node(ast.Expr, value=call)]

    def _for(self, loop: ast.For) -> Block:
        at, carried = At(loop), self._liveness.carried[loop]
        options = self._options(at, loop)
        item = self._names.fresh("itr")
        bind = at.node(ast.Assign, targets=[loop.target], value=at.load(item))
        body = self._body(at, "loop_body", (item,), carried, [bind, *self._nested(loop.body, carried)])
        extra_test = getattr(loop, "extra_test", None)
        call = at.call(
            "for_stmt",
            self._expression(loop.iter),
            at.thunk(self._expression(extra_test)) if extra_test else at.constant(None),
            at.load(body.name),
            *self._state(at, carried),
            at.constant(getattr(loop.target, "id", None)),
            options,
        )
        return [body, at.node(ast.Expr, value=call)]

    def _options(self, at: At, loop: Any) -> ast.expr:
        if not is_loop_options(loop.body[0]):
            return at.constant(None)
        directive = loop.body.pop(0).value
        directive.func = at.operator("LoopOptions")
        return directive

    def _body(self, at: At, stem: str, parameters: tuple[str, ...], carried: Carried, body: Block) -> ast.FunctionDef:
        module_names = carried.binds & self._liveness.scope.globals
        self._shared |= carried.binds
        declarations = _declarations(at, module_names, carried.binds - module_names) if body else []
        return at.function(self._names.fresh(stem), parameters, declarations + body)

    def _state(self, at: At, carried: Carried) -> list[ast.expr]:
        """The symbols that are carried, and the other names that are assigned."""
        return [at.constant(carried.state), at.constant(tuple(sorted(carried.binds.difference(carried.state))))]

    def _children(self, node: Any) -> None:
        for field in node._fields:
            child = getattr(node, field, None)
            if type(child) is list:
                child[:] = [self._expression(item) if isinstance(item, ast.AST) else item for item in child]
            elif isinstance(child, ast.AST) and child._fields:
                setattr(node, field, self._expression(child))

    def _expression(self, node: Any) -> Any:
        kind = type(node)
        if kind is ast.Name or kind is ast.Constant:
            return node
        if kind is ast.Lambda:
            rewrite(node, self._names, self._in_class)
            return node
        if kind is ast.Call:
            return self._call(node)
        self._children(node)
        if kind is ast.UnaryOp and type(node.op) is ast.Not:
            return At(node).call("not_", node.operand)
        if kind is ast.BoolOp and not _assigns(node.values[1:]):
            at, operator = At(node), "and_" if type(node.op) is ast.And else "or_"
            combined = node.values[-1]
            for operand in reversed(node.values[:-1]):
                combined = at.call(operator, operand, at.thunk(combined))
            return combined
        if kind is ast.IfExp and not _assigns([node.body, node.orelse]):
            at = At(node)
            return at.call("if_exp", node.test, at.thunk(node.body), at.thunk(node.orelse))
        if kind is ast.Compare and len(node.ops) > 1 and not _assigns(node.comparators):
            return _unchain(node)
        return node

    def _call(self, call: ast.Call) -> ast.expr:
        at = At(call)
        if isinstance(call.func, ast.Name) and call.func.id == "super" and not call.args:
            if self._in_class and self._parameters:  # A nested body has no first argument for `super()` to find.
                call.args = [at.load("__class__"), at.load(self._parameters[0])]
            return call
        if getattr(getattr(call.func, "value", None), "id", None) == OPERATORS:
            return call
        self._children(call)
        call.func = at.call("converted_call", call.func)
        return call


def _declarations(at: At, module_names: set[str], outer_names: set[str]) -> Block:
    kinds = ((ast.Global, module_names), (ast.Nonlocal, outer_names))
    return [at.node(kind, names=sorted(names)) for kind, names in kinds if names]


def _assigns(operands: list[ast.expr]) -> bool:
    """Whether `:=` keeps these operands from being wrapped in lambdas."""
    return any(isinstance(node, ast.NamedExpr) for operand in operands for node in ast.walk(operand))


def _unchain(chain: ast.Compare) -> ast.expr:
    """`a < b < c` as `a < b and b < c`. Like TensorFlow, this evaluates `b` twice."""
    at = At(chain)
    lefts = [chain.left, *chain.comparators]
    combined, *rest = [
        at.node(ast.Compare, left=left, ops=[operator], comparators=[right])
        for left, operator, right in zip(lefts, chain.ops, chain.comparators)
    ]
    for comparison in rest:
        combined = at.call("and_", combined, at.thunk(comparison))
    return combined
