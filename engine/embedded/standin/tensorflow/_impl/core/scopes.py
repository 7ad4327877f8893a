"""Context managers that change where ops go, or what they are called."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine


class _State(threading.local):
    eager_name_scope = ""
    lifted = 0


_state = _State()
_NOT_RECORDED = contextlib.nullcontext()


@export("name_scope")
class name_scope:
    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"a name scope needs a string, not {type(name).__name__}")
        self.name = name
        self._entered: list[Any] = []

    def __enter__(self) -> str:
        if not engine.executing_eagerly():
            scope = engine.scope(self.name)
            entered = scope.__enter__()
            self._entered.append(scope)
            return entered
        outer = _state.eager_name_scope
        self._entered.append(outer)
        is_absolute = not self.name or self.name.endswith("/")
        _state.eager_name_scope = self.name if is_absolute else f"{outer}{self.name}/"
        return _state.eager_name_scope

    def __exit__(self, *exception: object) -> None:
        left = self._entered.pop()
        if isinstance(left, str):
            _state.eager_name_scope = left
        else:
            left.__exit__()


def current_name_prefix() -> str:
    graph = engine.current_graph()
    return _state.eager_name_scope if graph is None else graph._name_scope


@export("get_current_name_scope")
def get_current_name_scope() -> str:
    return current_name_prefix().rstrip("/")


@export("init_scope")
@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    lifts = not engine.executing_eagerly()
    outer, _state.eager_name_scope = _state.eager_name_scope, current_name_prefix()
    _state.lifted += lifts
    try:
        with engine.GraphEntry():
            yield
    finally:
        _state.lifted -= lifts
        _state.eager_name_scope = outer


@export("inside_function")
def inside_function() -> bool:
    return _state.lifted > 0 or not engine.executing_eagerly()


@export("control_dependencies")
@contextlib.contextmanager
def control_dependencies(control_inputs: Iterable[Any] | None) -> Iterator[None]:
    graph = engine.current_graph()
    if graph is None:
        for control in control_inputs or ():
            if callable(control):
                control()
        yield
        return
    outer = graph._control_scope
    operations = [getattr(control, "op", control) for control in control_inputs or ()]
    added = [operation for operation in operations if isinstance(operation, engine.Operation)]
    graph._control_scope = [] if control_inputs is None else list(dict.fromkeys(outer + added))
    try:
        yield
    finally:
        graph._control_scope = outer


def input_wait() -> Any:
    """Goes round each wait for a dataset's next element, so that the recording has it."""
    return _NOT_RECORDED if engine.recorder is None or not engine.executing_eagerly() else engine.recorder.input_wait()
