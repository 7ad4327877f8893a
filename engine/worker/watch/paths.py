"""Turns a path in the source into a place that can be looked at again after its frame has gone."""

from __future__ import annotations

import builtins
import functools
import os
import types
import weakref

from ..source.statements import ATTRIBUTE, INDEX, ITEM, LENGTH
from ..values import spelled
from . import peek
from .peek import UNKNOWN
from .tripwire import ENTRY, FIELD, REFERENT, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ..source.statements import Path, Scope, Step
    from .tripwire import Link

    # One attribute, item or variable, for telling whether two paths meet: the id of its holder, and its key.
    Slot = tuple[int, Any]

GLOBAL, CLOSURE, INSTANCE, ENVIRONMENT = "global", "closure", "instance", "environment"
MAX_ALIASED_ITEMS = 64


class Address:
    """A root and steps from it. It keeps nothing alive that the program could otherwise free."""

    def __init__(
        self, kind: str, root: Callable[[], Any], links: tuple[Link, ...] = (), steps: tuple[Step, ...] = ()
    ) -> None:
        self.kind = kind
        self.root = root
        self.links = links  # The way to the root for a tripwire, if there is one.
        self.steps = steps

    def then(self, *steps: Step) -> Address:
        return Address(self.kind, self.root, self.links, self.steps + steps)

    def value(self) -> Any:
        value = self.root()
        for step in self.steps:
            if value is UNKNOWN:
                break
            value = peek.take(value, step)
        return value


class Lookup:
    """How far a path could be followed. Valid only during the trace."""

    def __init__(self, value: Any, name: str, address: Address | None, slots: tuple[Slot, ...]) -> None:
        self.value = value
        self.name = name
        self.address = address  # None for what the trace made itself.
        self.slots = slots
        self.rest: tuple[Step, ...] = ()  # The steps that were not taken.
        self.is_alias = False  # A local name for something, with no step from it.
        self.indices: list[str] = []  # The variables that were used as subscripts.

    def advance(self, step: Step, value: Any) -> None:
        how, key = step
        self.slots += ((id(self.value), key),)
        self.name = f"len({self.name})" if how is LENGTH else self.name + spell_step(step)
        self.address = self.address and self.address.then(step)
        self.value = value
        self.is_alias = False


def spell_step(step: Step) -> str:
    how, key = step
    return f".{key}" if how is ATTRIBUTE else f"[{spelled(key)}]" if how is ITEM else "[...]"


class PathResolver:
    """Follows paths in the frames of one trace."""

    def __init__(self, is_user_file: Callable[[str], bool], arguments: Iterable[Any]) -> None:
        self.entered: set[Scope] = set()
        self.picked_from: set[int] = set()  # The containers whose items were read one by one.
        self._is_user_file = is_user_file
        self._arguments = set(map(id, arguments))
        self._functions: dict[int, types.FunctionType] = {}
        self._aliases: dict[int, Lookup] = {}
        # Holding what was seen keeps its id from being used again during the trace.
        self._seen: dict[int, Any] = {}
        self._born: dict[int, Any] = {}

    def meet_function(self, body: Any) -> None:
        """Frames do not give their closure cells, so they are taken from the functions that the trace comes by."""
        kind = type(body)
        if kind is types.MethodType:
            self.meet_function(body.__func__)
        elif kind is functools.partial:
            self.meet_function(body.func)
        elif kind is types.FunctionType:
            if body.__closure__ and id(body) not in self._functions:
                self._functions[id(body)] = body
                for index in range(len(body.__closure__)):
                    content = _cell_value(lambda: body, index)
                    if type(content) is types.FunctionType:
                        self.meet_function(content)

    def meet_newborn(self, instance: Any) -> None:
        self._born[id(instance)] = instance

    def is_library_module(self, value: Any) -> bool:
        return peek.sort_of(value) is peek.MODULE and not self._is_user_file(vars(value).get("__file__") or "<none>")

    def follow(self, path: Path, frame: types.FrameType, stop_short: bool = False) -> Lookup | None:
        """With `stop_short`, leaves the last step in `rest`, as a store needs. None if the root is not bound."""
        lookup = self._root(path, frame)
        if lookup is None:
            return None
        for position, step in enumerate(path.steps):
            if step[0] is INDEX:
                key = self.plain_value(step[1], frame)
                if key is not UNKNOWN:
                    lookup.indices.append(step[1].root)
                    step = (ITEM, key)
            stops = step[0] is INDEX or (stop_short and position == len(path.steps) - 1)
            if lookup.value is os.environ and step[0] is ITEM and not stops and type(step[1]) is str:
                lookup = self.environment_variable(step[1])
                lookup.rest = path.steps[position + 1 :]
                break
            is_closed = self.is_library_module(lookup.value) and not (lookup.value is os and step[1] == "environ")
            value = UNKNOWN if stops or is_closed else peek.take(lookup.value, step)
            if value is UNKNOWN:
                lookup.rest = (step, *path.steps[position + 1 :])
                break
            self._seen[id(lookup.value)] = lookup.value
            if step[0] is not LENGTH:
                self.picked_from.add(id(lookup.value))
            lookup.advance(step, value)
        return lookup

    @staticmethod
    def environment_variable(name: str) -> Lookup:
        address = Address(ENVIRONMENT, functools.partial(os.environ.get, name))
        return Lookup(address.root(), f"os.environ[{name!r}]", address, ((id(os.environ), name),))

    def plain_value(self, path: Path | None, frame: types.FrameType) -> Any:
        lookup = path and self.follow(path, frame)
        return lookup.value if lookup and not lookup.rest and peek.sort_of(lookup.value) is peek.VALUE else UNKNOWN

    def remember(self, lookup: Lookup, with_items: bool = True) -> None:
        """Lets a local name for this value, or for an item of it, lead back to its address."""
        sort = peek.sort_of(lookup.value)
        if lookup.address is None or sort not in (*peek.CONTAINERS, peek.OBJECT, peek.ARRAY):
            return
        self._aliases.setdefault(id(lookup.value), lookup)
        self.meet_function(lookup.value)
        if with_items and sort in (peek.SEQUENCE, peek.MAPPING):
            for key, value in peek.items_of(lookup.value, MAX_ALIASED_ITEMS):
                if peek.sort_of(key) is peek.VALUE:
                    item = Lookup(lookup.value, lookup.name, lookup.address, lookup.slots)
                    item.advance((ITEM, key), value)
                    self.remember(item, with_items=False)

    def _root(self, path: Path, frame: types.FrameType) -> Lookup | None:
        name = path.root
        if path.owner is None:
            namespace = frame.f_globals
            if name in namespace or not hasattr(builtins, name):
                links = ((START, namespace), (ENTRY, name))
                address = Address(GLOBAL, functools.partial(namespace.get, name, UNKNOWN), links)
                return Lookup(address.root(), name, address, ((id(namespace), name),))
            return Lookup(getattr(builtins, name), name, None, ())
        value = frame.f_locals.get(name, UNKNOWN)
        if value is UNKNOWN:
            return None
        closure = None if path.owner in self.entered else self._closure(name, value)
        return closure or self._local(name, value)

    def _closure(self, name: str, value: Any) -> Lookup | None:
        for function in self._functions.values():
            names = function.__code__.co_freevars
            if name in names and function.__closure__:
                reference, index = weakref.ref(function), names.index(name)
                root = functools.partial(_cell_value, reference, index)
                if root() is value:
                    links = ((REFERENT, reference), (FIELD, "__closure__"), (ENTRY, index), (FIELD, "cell_contents"))
                    slot = (id(function.__closure__[index]), name)
                    return Lookup(value, name, Address(CLOSURE, root, links), (slot,))
        return None

    def _local(self, name: str, value: Any) -> Lookup:
        sort = peek.sort_of(value)
        known = self._aliases.get(id(value))
        if sort is peek.OBJECT and type(value).__weakrefoffset__ and id(value) not in self._born:
            reference = weakref.ref(value)
            address = Address(INSTANCE, functools.partial(_referent, reference), ((REFERENT, reference),))
            lookup = Lookup(value, name, address, known.slots if known else ())
        elif known:
            lookup = Lookup(value, known.name, known.address, known.slots)
        else:
            lookup = Lookup(value, name, None, ())
        lookup.is_alias = True
        return lookup

    def is_known_from_outside(self, value: Any) -> bool:
        return id(value) in self._aliases or id(value) in self._arguments


def _referent(reference: weakref.ref) -> Any:
    value = reference()
    return UNKNOWN if value is None else value


def _cell_value(function: Callable[[], Any], index: int) -> Any:
    try:
        return function().__closure__[index].cell_contents
    except (AttributeError, ValueError):  # The function has died, or the cell is empty.
        return UNKNOWN
