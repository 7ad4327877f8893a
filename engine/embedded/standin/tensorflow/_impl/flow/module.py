"""tf.Module."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any, Callable

from tensorflow._impl import autograph
from tensorflow._impl.core.api import Variable, executing_eagerly, name_scope, nest
from tensorflow._impl.exports import export

from .trackable import Trackable


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


@export("Module")
class Module(Trackable):
    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _snake_case(type(self).__name__)
        elif not (name.isidentifier() and name.isascii()):
            raise ValueError(f"{name!r} cannot name a module: the name must be a Python identifier.")
        self._name = name
        with name_scope(name) as full_name:
            self._scope_name = full_name

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> Any:
        return name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Any, ...]:
        return self._members_of_type(Variable)

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self._members_of_type(Variable) if variable.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self._members_of_type(Variable) if not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        return self._members_of_type(Module)

    def _members_of_type(self, kind: type) -> tuple[Any, ...]:
        return tuple(member for member in self._members({id(self)}) if isinstance(member, kind))

    def _members(self, seen: set[int]) -> Iterator[Any]:
        """Its own variables and modules by attribute name, and then those of each of these modules."""
        own = []
        for _, value in sorted(vars(self).items()):
            for leaf in nest.flatten(value):
                if isinstance(leaf, (Variable, Module)) and id(leaf) not in seen:
                    seen.add(id(leaf))
                    own.append(leaf)
        yield from own
        for member in own:
            if isinstance(member, Module):
                yield from member._members(seen)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                if executing_eagerly():
                    return method(self, *args, **kwargs)
                return autograph.call_if_enabled(functools.partial(method, **kwargs), self, *args)

        return scoped
