"""Reads and writes the user's variables from outside the bodies that share them."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Sequence
from types import FunctionType
from typing import Any


class Missing:
    """Stands for the value of a variable that has none."""


UNDEFINED = Missing()
NO_RESULT = Missing()  # Of the variable that holds the function's result.


class State:
    """The variables of a staged statement.

    It carries the `symbols`: names, or attributes and items such as `box.total`. The `scratch` names are assigned in
    its bodies too, but their values must not leak from one trace of a body into the next, or out.
    """

    def __init__(self, symbols: tuple[str, ...], scratch: tuple[str, ...], *bodies: FunctionType) -> None:
        self.symbols = symbols
        self._globals = bodies[0].__globals__
        self._cells: dict[str, Any] = {}
        for body in bodies:
            self._cells.update(zip(body.__code__.co_freevars, body.__closure__ or ()))
        self._scratch = {name: self._read(name) for name in scratch}

    def get(self) -> tuple[Any, ...]:
        return tuple(self._read(symbol) for symbol in self.symbols)

    def set(self, values: Sequence[Any]) -> None:
        for symbol, value in (*self._scratch.items(), *zip(self.symbols, values)):
            self._write(symbol, value)

    def _read(self, symbol: str) -> Any:
        if not symbol.isidentifier():
            try:
                return self._evaluate(_parse(symbol))
            except (AttributeError, KeyError):
                return UNDEFINED
        if symbol not in self._cells:
            return self._globals.get(symbol, UNDEFINED)
        try:
            return self._cells[symbol].cell_contents
        except ValueError:
            return UNDEFINED

    def _write(self, symbol: str, value: Any) -> None:
        if symbol in self._cells:
            _assign(self._cells[symbol], "cell_contents", value)
        elif symbol.isidentifier():
            _assign_item(self._globals, symbol, value)
        else:
            member = _parse(symbol)
            owner = self._evaluate(member.value)
            if isinstance(member, ast.Attribute):
                _assign(owner, member.attr, value)
            else:
                _assign_item(owner, self._evaluate(member.slice), value)

    def _evaluate(self, node: Any) -> Any:
        if isinstance(node, ast.Name):
            return self._read(node.id)
        if isinstance(node, ast.Attribute):
            return getattr(self._evaluate(node.value), node.attr)
        if isinstance(node, ast.Subscript):
            return self._evaluate(node.value)[self._evaluate(node.slice)]
        return node.value


def _assign(owner: Any, name: str, value: Any) -> None:
    if value is not UNDEFINED:
        setattr(owner, name, value)
        return
    with contextlib.suppress(AttributeError):
        delattr(owner, name)


def _assign_item(owner: Any, key: Any, value: Any) -> None:
    if value is UNDEFINED:
        owner.pop(key, None)
    else:
        owner[key] = value


@functools.cache
def _parse(symbol: str) -> Any:
    return ast.parse(symbol, mode="eval").body
