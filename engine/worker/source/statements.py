"""The static facts of one statement: the paths, such as `self.rates[0]`, that it reads, calls and stores."""

from __future__ import annotations

import ast
import functools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    # How to get from a value to the next: ATTRIBUTE and a name, ITEM and a key, INDEX and the path of a key, or LENGTH.
    Step = tuple[str, Any]
    # Paths that must be true or false for a part of an expression to be evaluated.
    Conditions = tuple[tuple["Path", bool], ...]

ATTRIBUTE, ITEM, INDEX, LENGTH = "attribute", "item", "index", "length"
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NESTED_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda, *COMPREHENSIONS)
MAX_CODE = 80


def spell(node: ast.AST) -> str:
    text = ast.unparse(node)
    return text if len(text) <= MAX_CODE else text[: MAX_CODE - 3] + "..."


class Scope:
    def __init__(self, name: str, parent: Scope | None, node: ast.AST) -> None:
        self.name = name
        self.parent = parent
        self.is_function = not isinstance(node, (ast.Module, ast.ClassDef))
        self.class_name: str = name if isinstance(node, ast.ClassDef) else parent.class_name if parent else ""
        self._node = node

    @functools.cached_property
    def parameters(self) -> list[str]:
        listed = getattr(self._node, "args", None)
        return [part.arg for part in ast.iter_child_nodes(listed) if isinstance(part, ast.arg)] if listed else []

    def owner(self, name: str) -> Scope | None:
        """The function whose variable the name is, or None for a global."""
        if self.is_function:
            declared = self.bindings.get(name)
            if declared in ("local", "import"):
                return self
            if declared == "global":
                return None
        return self.parent.owner(name) if self.parent else None

    @functools.cached_property
    def bindings(self) -> dict[str, str]:
        """Each name that it binds, as "local", only by "import", or as "global" or "nonlocal"."""
        names = dict.fromkeys(self.parameters, "local")
        pending = list(ast.iter_child_nodes(self._node))
        while pending:
            node = pending.pop()
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                names.update(dict.fromkeys(node.names, type(node).__name__.lower()))
            elif isinstance(node, ast.Name):
                if not isinstance(node.ctx, ast.Load) and names.get(node.id, "import") == "import":
                    names[node.id] = "local"
            elif isinstance(node, ast.alias):
                names.setdefault(node.asname or node.name.partition(".")[0], "import")
            elif isinstance(name := getattr(node, "name", None), str) and names.get(name, "import") == "import":
                names[name] = "local"
            if not isinstance(node, NESTED_SCOPES):
                pending.extend(ast.iter_child_nodes(node))
        return names


class Path:
    def __init__(self, root: str, owner: Scope | None, steps: tuple[Step, ...], line: int) -> None:
        self.root = root
        self.owner = owner
        self.steps = steps
        self.line = line


class Use:
    """A path that is read, called or stored."""

    def __init__(self, path: Path, conditions: Conditions) -> None:
        self.path = path
        self.conditions = conditions
        self.first_argument: Path | None = None
        self.last_argument: Path | None = None  # What `reduce` or `map` would range over.
        self.first_text = ""
        self.call: ast.Call | None = None
        self.has_arguments = False
        self.augmented = False


class Loop:
    def __init__(self, file: str, function: str, node: Any) -> None:
        self.file = file
        self.function = function
        self.line: int = node.lineno
        self.end_line: int = node.end_lineno
        header: Any = node.generators[0] if isinstance(node, COMPREHENSIONS) else node
        self.first_statement: ast.AST | None = getattr(node, "body", [None])[0]
        self.keyword = "while" if isinstance(node, ast.While) else "for" if header is node else "comprehension"
        if isinstance(node, ast.Call):
            self.keyword = "call"
            self.over: ast.expr = _ranged_over(node) if node.args else node
        else:
            self.over = header.test if isinstance(node, ast.While) else header.iter
        target = ast.walk(header.target) if hasattr(header, "target") else ()
        self.targets = [name.id for name in target if isinstance(name, ast.Name)]


class Uses:
    def __init__(self) -> None:
        self.reads: list[Use] = []
        self.calls: list[Use] = []
        self.stores: list[Use] = []
        # The bodies of lambdas and comprehensions, which run in frames of their own.
        self.inner: list[Statement] = []


class Statement:
    """A statement, or the body of a lambda or comprehension. Of a compound statement, `uses` has only the header's."""

    def __init__(self, file: str, node: Any, scope: Scope, parent: Statement | None) -> None:
        self.file = file
        self.node = node
        self.line: int = node.lineno
        self.scope = scope
        self.parent = parent  # The compound statement or definition that it is in.
        self.is_definition = isinstance(node, (*FUNCTIONS, ast.ClassDef))
        self.loop: Loop | None = None  # The loop that it is the header of.
        self.loops: tuple[Loop, ...] = ()  # Those around it, outermost first.
        self.runs_once = False  # Under tf.init_scope, which asks for just that.
        self.sets_up = False
        self.condition: ast.expr | None = None  # Of the `if` whose line it shares.

    def contains(self, other: Statement | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def function_named(self, name: str) -> Statement | None:
        """The innermost `def` of that name that it is, or is in."""
        outer: Statement | None = self
        while outer is not None and not (isinstance(outer.node, FUNCTIONS) and outer.node.name == name):
            outer = outer.parent
        return outer

    @functools.cached_property
    def names(self) -> list[str]:
        """The names that occur anywhere in it, in order. Any other local is AutoGraph's."""
        named = [node for node in ast.walk(self.node) if isinstance(node, (ast.Name, ast.arg))]
        named.sort(key=lambda node: (node.lineno, node.col_offset))
        return list(dict.fromkeys(node.id if isinstance(node, ast.Name) else node.arg for node in named))

    @functools.cached_property
    def uses(self) -> Uses:
        return Uses() if self.is_definition else StatementReader(self).read()


class StatementReader(ast.NodeVisitor):
    """Finds the uses in a statement, leaving out the blocks inside it. Most never run in a trace, so it waits."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._uses = Uses()
        self._conditions: Conditions = ()

    def read(self) -> Uses:
        node, condition = self._statement.node, self._statement.condition
        if condition:
            self._conditions = self._assuming(condition, True)
        if isinstance(node, COMPREHENSIONS):
            self.generic_visit(node)
        elif not isinstance(node, (ast.Assert, ast.Raise)):  # What these read leaves no mark on the graph.
            self.visit(node)
        return self._uses

    def generic_visit(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, (ast.stmt, ast.excepthandler)):
                self.visit(child)

    def visit_Name(self, node: Any) -> None:
        if not self._add(self._uses.reads if isinstance(node.ctx, ast.Load) else self._uses.stores, node):
            self.generic_visit(node)

    visit_Attribute = visit_Subscript = visit_Name

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.visit(node.value)
            self.visit(node.target)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit(node.value)
        store = self._add(self._uses.stores, node.target)
        if store:
            store.augmented = True

    def visit_Call(self, node: ast.Call) -> None:
        if self._add(self._uses.reads, node):
            for default in node.args[1:]:
                self.visit(default)
            return
        call = self._add(self._uses.calls, node.func)
        if call:
            call.call = node
            call.first_text = str(node.args[0].value) if node.args and isinstance(node.args[0], ast.Constant) else ""
            call.last_argument = self._path(_ranged_over(node)) if node.args else None
            call.has_arguments = bool(node.args or node.keywords)
            call.first_argument = self._path(node.args[0]) if node.args else None
        else:
            self.visit(node.func)
        reads = len(self._uses.reads)
        for argument in (*node.args, *node.keywords):
            self.visit(argument)
        if call and call.path.root == "print":
            del self._uses.reads[reads:]

    def visit_IfExp(self, node: ast.IfExp) -> None:
        self.visit(node.test)
        outer = self._conditions
        for branch, truth in ((node.body, True), (node.orelse, False)):
            self._conditions = self._assuming(node.test, truth)
            self.visit(branch)
            self._conditions = outer

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        outer = self._conditions
        for value in node.values:
            self.visit(value)
            self._conditions = self._assuming(value, isinstance(node.op, ast.And))
        self._conditions = outer

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._add_inner(Scope("<lambda>", self._statement.scope, node), node.body)

    def visit_ListComp(self, node: Any) -> None:
        self.visit(node.generators[0].iter)
        inner = self._add_inner(Scope(self._statement.scope.name, self._statement.scope, node), node)
        inner.loop = Loop(inner.file, inner.scope.name, node)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _add_inner(self, scope: Scope, node: ast.expr) -> Statement:
        inner = Statement(self._statement.file, node, scope, self._statement)
        inner.runs_once = self._statement.runs_once
        self._uses.inner += [inner, *inner.uses.inner]
        return inner

    def _assuming(self, test: ast.expr, truth: bool) -> Conditions:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._assuming(test.operand, not truth)
        path = self._path(test)
        return (*self._conditions, (path, truth)) if path else self._conditions

    def _add(self, uses: list[Use], node: ast.expr) -> Use | None:
        path = self._path(node)
        if path is None:
            return None
        uses.append(Use(path, self._conditions))
        use = uses[-1]
        for key in _keys_in(node):
            self.visit(key)
        return use

    def _path(self, node: ast.expr, getters: tuple[str, ...] = ("get",)) -> Path | None:
        if isinstance(node, ast.Name):
            return Path(node.id, self._statement.scope.owner(node.id), (), node.lineno)
        step: Step
        if isinstance(node, ast.Attribute):
            base, step = node.value, (ATTRIBUTE, self._mangled(node.attr))
        elif isinstance(node, ast.Subscript):
            base, step = node.value, self._key_step(node.slice)
        elif isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "") == "len":
            base, step = node.args[0], (LENGTH, None)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr" and len(node.args) > 1:
            name = node.args[1]
            if not (isinstance(name, ast.Constant) and isinstance(name.value, str)):
                return None
            base, step = node.args[0], (ATTRIBUTE, name.value)
        elif isinstance(node, ast.Call) and node.args and getattr(node.func, "attr", "") in getters:
            base, step = node.func.value, self._key_step(node.args[0])  # type: ignore[attr-defined]
        else:
            return None
        path = self._path(base, ("get", "setdefault"))
        return path and Path(path.root, path.owner, (*path.steps, step), path.line)

    def _key_step(self, key: ast.expr) -> Step:
        if isinstance(key, ast.Constant):
            return ITEM, key.value
        if isinstance(key, ast.UnaryOp) and isinstance(key.op, ast.USub) and isinstance(key.operand, ast.Constant):
            return (ITEM, -key.operand.value) if isinstance(key.operand.value, int) else (INDEX, None)
        return INDEX, self._path(key)

    def _mangled(self, name: str) -> str:
        owner = self._statement.scope.class_name.lstrip("_")
        return f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name


def _ranged_over(call: ast.Call) -> ast.expr:
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    return call.args[0 if name == "accumulate" else min(1, len(call.args) - 1)]


def _keys_in(node: ast.expr) -> Iterator[ast.expr]:
    """The subscripts along a path, which are reads of their own."""
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            yield node.args[0]
            node = node.func.value
        elif isinstance(node, ast.Call):
            node = node.args[0]
        else:
            if isinstance(node, ast.Subscript):
                yield node.slice
            node = node.value  # type: ignore[attr-defined]
