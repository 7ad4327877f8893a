"""Completes the extension's classes with methods written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_CLASS_FIELDS = ("__module__", "__dict__", "__weakref__", "__doc__", "__annotations__", "__firstlineno__")


def extend(*classes: type) -> Callable[[type], Any]:
    """Gives the classes everything that the decorated class defines."""

    def copy(methods: type) -> type:
        for name, value in vars(methods).items():
            if name not in _CLASS_FIELDS:
                for target in classes:
                    setattr(target, name, value)
        return methods

    return copy
