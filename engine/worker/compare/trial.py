"""Runs a function that has no decorator as if it had one, without touching its file."""

from __future__ import annotations

import ast
import builtins
import importlib.machinery
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from types import CodeType

    from ..recording import Recording

DECORATOR = "__tfscope_function__"


class Trial:
    """`name` is a function's name, or its qualified name such as `Model.step`."""

    def __init__(self, recording: Recording, name: str) -> None:
        self._recording = recording
        self._path = [part for part in name.split(".") if part != "<locals>"]
        self._matched: set[tuple[str, int]] = set()

    def install(self) -> None:
        setattr(builtins, DECORATOR, decorate)
        self._recording.compile = self.compile
        loader: Any = importlib.machinery.SourceFileLoader
        get_code = loader.get_code

        def get_trial_code(self_loader: Any, module: str) -> CodeType:
            file = self_loader.get_filename(module)
            if not self._recording.sites.is_user_file(file):
                return get_code(self_loader, module)
            # Past the bytecode cache, which must neither hide the decorator nor keep it.
            return self.compile(self_loader.get_data(file), file, "exec", dont_inherit=True)

        loader.get_code = get_trial_code

    def matches(self, code: CodeType) -> bool:
        return (code.co_filename, code.co_firstlineno) in self._matched

    def compile(self, source: Any, file: str, mode: str, **options: Any) -> CodeType:
        tree = source if isinstance(source, ast.AST) else ast.parse(source, file, mode)
        self._decorate_matches(tree, [], file)
        return compile(tree, file, mode, **options)  # type: ignore[call-overload]

    def _decorate_matches(self, parent: ast.AST, scope: list[str], file: str) -> None:
        for node in ast.iter_child_nodes(parent):
            named = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
            path = [*scope, node.name] if named else scope  # type: ignore[attr-defined]
            if isinstance(node, ast.FunctionDef) and path[-len(self._path) :] == self._path:
                self._decorate(node, file)
            self._decorate_matches(node, path, file)

    def _decorate(self, node: ast.FunctionDef, file: str) -> None:
        decorated = any(is_tf_function(decorator) for decorator in node.decorator_list)
        line = (node.decorator_list[0] if node.decorator_list else node).lineno
        if not decorated:
            # Innermost, so that staticmethod and its like still get a function. The first line stays what it was.
            node.decorator_list.append(ast.copy_location(ast.Name(DECORATOR, ast.Load()), node))
        self._matched.add((file, line))
        self._recording.observe("tried", file=file, line=line, name=node.name, decorated=decorated)


def is_tf_function(decorator: ast.expr) -> bool:
    callee = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(callee, "attr", getattr(callee, "id", "")) == "function"


def decorate(body: Any) -> Any:
    tensorflow: Any = importlib.import_module("tensorflow")
    return tensorflow.function(body)
