"""What library code reads during a trace: the attributes of layers, losses and their like, and the global seed.

No line of a library is followed. For the length of a trace, the class of each object that takes part notes which
attributes are read, and the values of those lead to more classes. Afterwards only assignments are heard of.
"""

from __future__ import annotations

import ast
import functools
import itertools
import opcode
import os
import sys
import types
import weakref

from ..source.statements import ATTRIBUTE, spell
from ..wrapping import Attached, hide_frame, replace
from . import peek
from .snapshots import show, snapshot_of
from .tripwire import TRIPPED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording
    from ..sites import Place

MAX_MET_AT_ONCE = 2000
STORE_ATTR = opcode.opmap["STORE_ATTR"]
STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
# Their objects are the machinery of a trace, and no part of a model.
MACHINERY = ("tensorflow", "tfscope_worker", "numpy", "google", "builtins")
# Listing a model's weights reads these, which tells on a graph only if that trains.
FREEZING = {"trainable", "_trainable"}


class Change:
    """An assignment of the user's to something that a trace's library code had read. It is checked like a Read."""

    container = 0

    def __init__(self, place: Place, name: str, holder: str, slot: tuple[int, Any], value: Callable[[], Any]) -> None:
        self.file, self.line, self.function = place
        self.name = name
        self.slots = (slot,)
        self._holder = holder
        self._value = value
        self._sort = peek.sort_of(value())
        self._was = show(value())
        self._snapshot = snapshot_of(value())

    def holds(self) -> bool:
        value = self._value()
        return value is peek.UNKNOWN or self._snapshot.matches(value)

    def route(self) -> None:
        return None

    def describe_change(self) -> dict[str, Any]:
        now = show(self._value())
        return {"name": self.name, "holder": self._holder, "sort": self._sort, "was": self._was, "now": now}


class Usage:
    """Of one trace, with those inside it."""

    def __init__(self) -> None:
        self.attributes: dict[int, set[str]] = {}  # By the number of their object.
        self.draws = False
        self.changed: set[tuple[int, Any]] = set()

    def add(self, inner: Usage) -> None:
        self.draws |= inner.draws
        for number, names in inner.attributes.items():
            self.attributes.setdefault(number, set()).update(names)


class LibraryState:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._numbers = Attached()
        self._next_number = itertools.count(1)
        self._ever_read: set[str] = set()
        self._traces: weakref.WeakKeyDictionary[Trace, Usage] = weakref.WeakKeyDictionary()
        self._open: list[Usage] = []
        # By the id of each object, the names that the innermost trace has been seen to read.
        self._heard: dict[int, set[str]] = {}
        self._met: set[type] = set()
        self._listening: list[type] = []
        self._guarded: set[type] = set()
        self._get = self._reading_hook()

    def begin(self, trace: Trace) -> None:
        self._open.append(self._traces.setdefault(trace, Usage()))
        self._heard.clear()
        self.meet([trace.body, *trace.arguments.values()])

    def end(self, trace: Trace) -> None:
        usage = self._traces[trace]
        self._open.remove(usage)
        self._heard.clear()
        if not trace.notes.get("differentiates"):
            for names in usage.attributes.values():
                names -= FREEZING
        self.pass_outwards(trace)
        if not self._open:
            self._met.clear()
            while self._listening:
                delattr(self._listening.pop(), "__getattribute__")

    def pass_outwards(self, trace: Trace) -> None:
        if self._open and trace in self._traces:
            self._open[-1].add(self._traces[trace])

    def may_change(self, trace: Trace) -> bool:
        usage = self._traces.get(trace)
        return bool(usage and (usage.draws or usage.attributes))

    # Reads

    def seed_read(self) -> None:
        if self._open:
            self._open[-1].draws = True

    def meet(self, value: Any) -> None:
        """Listens to the classes of the value and of what it holds."""
        pending = [value]
        seen: set[int] = set()
        while pending and len(seen) < MAX_MET_AT_ONCE:
            value = pending.pop()
            kind = type(value)
            if kind in self._met or id(value) in seen:
                continue
            seen.add(id(value))
            if peek.sort_of(value) in peek.CONTAINERS:
                pending += [item for _, item in peek.items_of(value, MAX_MET_AT_ONCE)]
            elif kind in (types.FunctionType, types.MethodType, functools.partial):
                pending += _bound_into(value)
            else:
                self._met.add(kind)
                self._listen_to(kind)

    def _listen_to(self, kind: type) -> None:
        """A class of the user's stays as it is, since it may be pickled by value."""
        if issubclass(kind, type) or not (kind.__weakrefoffset__ and kind.__dictoffset__):
            return
        library: Any = next(filter(self._is_library_class, kind.__mro__), None)
        if library is None or library.__getattribute__ not in (object.__getattribute__, self._get):
            return
        try:
            if library.__getattribute__ is not self._get:
                library.__getattribute__ = self._get
                self._listening.append(library)
        except TypeError:  # Written in C.
            return
        if library not in self._guarded:
            self._guarded.add(library)
            replace(library, "__setattr__", self._storing_hook(library))

    def _is_library_class(self, kind: type) -> bool:
        module = str(kind.__module__)
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
        if not file or module.partition(".")[0] in MACHINERY or self._recording.sites.is_user_file(file):
            return False
        return "-packages/" in file or not file.startswith(STANDARD_LIBRARY)

    def _reading_hook(self) -> Callable[[Any, str], Any]:
        heard, get = self._heard, object.__getattribute__

        def __getattribute__(holder: Any, name: str) -> Any:
            value = get(holder, name)
            if name not in heard.get(id(holder), ()):
                self._first_read(holder, name, value)
            return value

        return __getattribute__

    def _first_read(self, holder: Any, name: str, value: Any) -> None:
        if not self._open or self._recording.sites.locate(sys._getframe(2)):
            return  # The user's own reads are followed line by line.
        self._heard.setdefault(id(holder), set()).add(name)
        if type(value) is types.MethodType or name.startswith("__"):
            return
        try:
            if id(holder) not in self._numbers:
                self._numbers.attach(holder, next(self._next_number))
            self._open[-1].attributes.setdefault(self._numbers[id(holder)], set()).add(name)
            self._ever_read.add(name)
            if type(value) not in self._met:
                self.meet(value)
        except Exception:  # An odd value must not fail the library's own read.
            return

    # Changes

    def seed_set(self, current: Callable[[], Any]) -> None:
        """Call it before the seed changes."""
        places = self._recording.sites.callers()
        if places and not self._open:
            self._changing((0, "seed"), lambda usage: usage.draws, places[-1], "seed", "seed", current)

    def _storing_hook(self, library: Any) -> Callable[[Any, str, Any], None]:
        own = vars(library).get("__setattr__")

        def __setattr__(holder: Any, name: str, value: Any) -> None:
            if name in self._ever_read and not self._open and id(holder) in self._numbers and self._recording.active:
                try:
                    self._storing(holder, name)
                except Exception as fault:
                    self._recording.fail(fault)
            try:
                if own:
                    own(holder, name, value)
                else:
                    super(library, holder).__setattr__(name, value)
            except BaseException as error:
                hide_frame(error)
                raise

        return __setattr__

    def _storing(self, holder: Any, name: str) -> None:
        """Only what follows from an assignment of the user's counts. The rest is the library's bookkeeping."""
        inner = sys._getframe(1)
        frame = inner.f_back
        while frame is not None and not (place := self._recording.sites.locate(frame)):
            inner, frame = frame, frame.f_back
        if frame is None or not place:
            return
        if inner.f_code.co_name != "__setattr__" and frame.f_code.co_code[frame.f_lasti] != STORE_ATTR:
            return
        number, reference = self._numbers[id(holder)], weakref.ref(holder)

        def value() -> Any:
            target = reference()
            return peek.UNKNOWN if target is None else peek.take(target, (ATTRIBUTE, name))

        if value() is not peek.UNKNOWN:  # Else it is a property, which is about to store somewhere else.
            statements = self._recording.follower.statements_at(frame)
            nodes = (node for statement in statements[-1:] for node in ast.walk(statement.node))
            targets = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
            spelled = next(map(spell, targets), name.lstrip("_"))
            self._changing(
                (-number, name), lambda usage: name in usage.attributes.get(number, ()), place, spelled, "part", value
            )

    def _changing(
        self,
        slot: tuple[int, Any],
        matters: Callable[[Usage], bool],
        place: Place,
        name: str,
        holder: str,
        value: Callable[[], Any],
    ) -> None:
        for trace, usage in list(self._traces.items()):
            if not matters(usage):
                continue
            reads = trace.notes.setdefault("reads", [])
            if slot in usage.changed:
                # The line to blame is the latest that took it away from what was traced.
                earlier = next((read for read in reads if read.slots == (slot,)), None)
                if earlier is None or not earlier.holds():
                    continue
                reads.remove(earlier)
            usage.changed.add(slot)
            reads.append(Change(place, name, holder, slot, value))
            trace.tripwire = TRIPPED


def _bound_into(function: Any) -> list[Any]:
    if type(function) is types.MethodType:
        return [function.__self__, function.__func__]
    if type(function) is functools.partial:
        return [function.func, function.args, function.keywords]
    held = [vars(function).get("__wrapped__")]
    for cell in function.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # Not bound yet.
            continue
    return held
