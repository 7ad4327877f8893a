"""Lays out the way to what a trace read, so that engine/probe_native/tripwire.cpp can look there before every call.

A wire only says that something may have changed. The reads themselves then decide.
"""

from __future__ import annotations

import functools
import sys
import types
import weakref

from ..native import native
from ..source.statements import ATTRIBUTE, ITEM
from . import peek
from .snapshots import MAX_DEPTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..observer import Trace
    from .paths import Address

    # A letter of tripwire.cpp's, and what it is applied with.
    Link = tuple[str, Any]

START, REFERENT, FIELD, ENTRY, LENGTH, VALUE = "srainv"
# Of links, items and words of arrays. So many take about a microsecond.
MAX_WEIGHT = 256
TOO_HEAVY = MAX_WEIGHT + 1
ARRAY_WEIGHT = 16
PLAIN_LOOKUPS = (list.__getitem__, tuple.__getitem__, dict.__getitem__)
# No steps give a fingerprint of 0.
SLACK, TRIPPED = (b"", (), 0), (b"", (), 1)


class Route:
    """To one value."""

    def __init__(self, links: list[Link], value: Any = None) -> None:
        self.links = links
        self.weight = len(links)
        self.objects: list[Any] = []  # Those in it that go by their address.
        self._weigh(value, 0)

    def _weigh(self, value: Any, depth: int) -> None:
        sort = peek.sort_of(value)
        self.weight += 1
        if sort is peek.ARRAY:
            self.weight += ARRAY_WEIGHT + value.nbytes // 8 if type(value) is _array_class() else TOO_HEAVY
        elif sort not in peek.CONTAINERS or depth == MAX_DEPTH:
            self.objects += [value] if type(value).__weakrefoffset__ else []
        elif not _is_plain_container(value) or len(value) > MAX_WEIGHT:
            self.weight += TOO_HEAVY
        else:
            for key, item in peek.items_of(value, MAX_WEIGHT):
                for part in (key, item) if sort is peek.MAPPING else (item,):
                    if self.weight <= MAX_WEIGHT:
                        self._weigh(part, depth + 1)


class Layout:
    """The lightest of the routes, as many as a call can afford. None stands for a value that has no route."""

    def __init__(self, trace: Trace, routes: list[Route | None]) -> None:
        self.routes = len(routes)
        taken, weight = [], 0
        for route in sorted(filter(None, routes), key=lambda route: route.weight):
            if (weight := weight + route.weight) <= MAX_WEIGHT:
                taken.append(route)
        self.is_complete = len(taken) == len(routes)
        self._steps = "".join(letter for route in taken for letter, _ in route.links).encode()
        self._keys = tuple(key for route in taken for _, key in route.links)
        # The next object may get the address of one that has died.
        trip = functools.partial(_trip, weakref.ref(trace))
        self._lives = [weakref.ref(each, trip) for route in taken for each in route.objects]

    def tripwire(self) -> tuple[bytes, tuple[Any, ...], int]:
        return self._steps, self._keys, native.fingerprint(self._steps, self._keys)


def route_to(address: Address) -> Route | None:
    """None if only Python can get there, as through a proxy, a slot or a base class."""
    if not address.links:
        return None
    links, value = list(address.links), address.root()
    for how, key in address.steps:
        if how is ATTRIBUTE and peek.has_own_attribute(value, key):
            links += [(FIELD, "__dict__"), (ENTRY, key)]
        elif how is ATTRIBUTE or not _is_plain_container(value):
            return None
        elif how is ITEM:
            links.append((ENTRY, key))
        else:
            return Route([*links, (LENGTH, None)])
        value = peek.take(value, (how, key))
    return Route([*links, (VALUE, _array_class())], value)


def _array_class() -> Any:
    return vars(sys.modules.get("numpy", types)).get("ndarray")


def _is_plain_container(value: Any) -> bool:
    """TensorFlow's wrapper is a list too, but keeps its items elsewhere."""
    return peek.sort_of(value) in peek.CONTAINERS and getattr(type(value), "__getitem__", None) in PLAIN_LOOKUPS


def _trip(trace: weakref.ref[Trace], _: weakref.ref) -> None:
    if alive := trace():
        alive.tripwire = TRIPPED
