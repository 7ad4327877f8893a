"""The Python state that a trace read, and so built into its graph."""

from __future__ import annotations

from . import peek
from .peek import UNKNOWN
from .snapshots import show, snapshot_of
from .tripwire import Route, route_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..source.statements import Statement
    from .paths import Address, Lookup, PathResolver, Slot

MAX_READS = 512
BIG_BYTES = 1 << 20
BYTES_PER_LIST_ITEM = 4


class Read:
    def __init__(self, lookup: Lookup, address: Address, statement: Statement, line: int) -> None:
        self.name = lookup.name
        self.file = statement.file
        self.line = line
        self.function = statement.scope.name
        self.slots = lookup.slots
        self.sort = peek.sort_of(lookup.value)
        self.container = id(lookup.value) if self.sort in peek.CONTAINERS else 0
        self._address = address
        self._was = show(lookup.value)
        self._snapshot = snapshot_of(lookup.value)

    def holds(self) -> bool:
        try:
            value = self._address.value()
            return value is UNKNOWN or self._snapshot.matches(value)
        except Exception:  # An odd value, or a container that another thread is changing, is no proof of anything.
            return True

    def route(self) -> Route | None:
        try:
            return route_to(self._address)
        except Exception:  # Likewise.
            return None

    def describe_change(self) -> dict[str, Any]:
        holder = self._address.steps[-1][0] if self._address.steps else self._address.kind
        now = show(self._address.value())
        return {"name": self.name, "holder": holder, "sort": self.sort, "was": self._was, "now": now}


class Reads:
    def __init__(self, paths: PathResolver) -> None:
        self.big: dict[tuple[Statement, int, str], int] = {}  # The bytes of each big array, by where it was read.
        self.tensors: list[Any] = []  # The eager ones.
        self._paths = paths
        self._by_slot: dict[Slot, Read] = {}

    def add(self, lookup: Lookup, statement: Statement, line: int) -> None:
        value = lookup.value
        sort = peek.sort_of(value)
        if sort is peek.ARRAY or sort is peek.SEQUENCE:
            size = value.nbytes if sort is peek.ARRAY else len(value) * BYTES_PER_LIST_ITEM
            if size >= BIG_BYTES:
                self.big[statement, line, lookup.name] = size
        if lookup.address is None or lookup.is_alias or value is UNKNOWN or sort in (peek.MODULE, peek.SYMBOLIC):
            return
        if lookup.slots[-1] not in self._by_slot and len(self._by_slot) < MAX_READS:
            self._by_slot[lookup.slots[-1]] = Read(lookup, lookup.address, statement, line)
            self._paths.remember(lookup)
            self.tensors += [value] if sort is peek.TENSOR else []

    def inherit(self, reads: list[Read]) -> None:
        for read in reads:
            self._by_slot.setdefault(read.slots[-1], read)

    def lasting(self, written: set[Slot], changed: set[int]) -> list[Read]:
        """The reads that later calls depend on: not those of what the trace itself wrote or changed."""
        return [
            read
            for read in self._by_slot.values()
            if written.isdisjoint(read.slots)
            and changed.isdisjoint((read.container, read.slots[-1][0]))
            # A container that was only picked from does not matter as a whole: each item has a read of its own.
            and read.container not in self._paths.picked_from
            and read.holds()
        ]
