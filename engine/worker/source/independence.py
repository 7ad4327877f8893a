"""Finds the calls that a loop could make all at once: those on new arguments, whose results are only collected."""

from __future__ import annotations

import ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
COLLECTING = frozenset("append extend add insert put write writerow update_state print info debug format".split())
ASSIGNING = frozenset("assign assign_add assign_sub apply apply_gradients minimize set_weights load_weights".split())
# A longer body is not looked into.
MAX_STEPS = 200


def independent_calls(loop: ast.AST, modules: set[str]) -> Iterator[ast.Call]:
    """Those directly in a loop or comprehension. `modules` are imported names, whose functions are taken to be pure."""
    if isinstance(loop, ast.For):
        targets, nodes = [loop.target], list(_simple_parts(loop.body))
    elif isinstance(loop, COMPREHENSIONS):
        targets = [generator.target for generator in loop.generators]
        nodes = [loop.value if isinstance(loop, ast.DictComp) else loop.elt]
    else:
        return
    if len(nodes) > MAX_STEPS or any(isinstance(node, (ast.Break, ast.Return)) for node in nodes):
        return
    steps = [_Step(node, modules) for node in nodes]
    if any(_name_called(call) in ASSIGNING for step in steps for call in step.calls):
        return

    written = set().union(*(step.writes for step in steps))
    varying = set().union(*map(_places_in, targets))
    carried = written - varying  # Until it is given a value that does not come from an earlier round.
    for position, step in enumerate(steps):
        for call in step.calls:
            arguments = _places_in(*call.args, *call.keywords)
            if arguments & varying and not arguments & carried and _is_only_collected(call, steps[position:]):
                yield call
        if step.reads & carried:
            carried |= step.writes
        elif not isinstance(step.node, ast.AugAssign):
            carried -= step.writes
        if step.reads & varying or step.calls:
            varying |= step.writes


class _Step:
    """A simple statement, or the expression that heads a compound one."""

    def __init__(self, node: ast.AST, modules: set[str]) -> None:
        self.node = node
        self.calls = [each for each in _walk_own(node) if isinstance(each, ast.Call)]
        self.reads = (
            _places_in(getattr(node, "value", None) or node) if isinstance(node, ast.stmt) else _places_in(node)
        )
        stored = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store))
        self.writes = {_place(each) for each in stored} - {""}
        # The calls that may keep or act on what they are given, each with the names among its arguments.
        self.actions = [
            (call, _places_in(*call.args, *call.keywords)) for call in self.calls if self._may_act(call, modules)
        ]

    def _may_act(self, call: ast.Call, modules: set[str]) -> bool:
        if _name_called(call) in COLLECTING:
            return False
        is_method = isinstance(call.func, ast.Attribute) and _place(call.func) not in modules
        return is_method or (isinstance(self.node, ast.Expr) and self.node.value is call)


def _is_only_collected(call: ast.Call, steps: list[_Step]) -> bool:
    """`steps` begin with the call's own."""
    first = steps[0]
    if any(action is not call and call in _walk_own(*action.args, *action.keywords) for action, _ in first.actions):
        return False
    results = set(first.writes)
    for step in steps[1:]:
        if any(arguments & results for _, arguments in step.actions):
            return False
        if step.reads & results:
            results |= step.writes
    return True


def _simple_parts(body: list[ast.AST] | list[ast.stmt]) -> Iterator[ast.AST]:
    """In the order of the text. An inner loop stays whole."""
    for node in body:
        if isinstance(node, (ast.If, ast.With, ast.Try, ast.ExceptHandler)):
            yield from _simple_parts(list(ast.iter_child_nodes(node)))
        elif not isinstance(node, DEFINITIONS):
            yield node


def _walk_own(*nodes: ast.AST) -> Iterator[ast.AST]:
    """Not into what repeats or runs at another time."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (ast.For, ast.While, *COMPREHENSIONS, *DEFINITIONS)):
            pending += ast.iter_child_nodes(node)


def _name_called(call: ast.Call) -> str:
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def _place(node: ast.AST) -> str:
    """The name that an expression starts from: `x` for `x[i].y`, and `self.x` for `self.x[i]`."""
    attribute = ""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred)):
        attribute, node = getattr(node, "attr", ""), node.value
    name = getattr(node, "id", "")
    return f"self.{attribute}" if name == "self" else name


def _places_in(*nodes: ast.AST) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {_place(part) for part in parts if isinstance(part, (ast.Name, ast.Attribute))} - {"", "self."}
