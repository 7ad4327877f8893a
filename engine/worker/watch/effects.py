"""Python effects: what a statement does while it is traced, and the graph will not do again."""

from __future__ import annotations

import builtins
import io
import types

from ..source.statements import ATTRIBUTE, INDEX
from . import peek
from .paths import spell_step
from .peek import UNKNOWN
from .snapshots import snapshot_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from ..sites import Sites
    from ..source.statements import Statement, Use
    from .paths import Address, Lookup, PathResolver, Slot
    from .snapshots import Snapshot

PRINT, RANDOM, CLOCK, NEXT = "print", "random", "clock", "next"
APPEND, COUNTER, STATE, STORE = "append", "counter", "state", "store"

CHANGING_METHODS = frozenset(
    "append appendleft extend insert add update pop popleft popitem remove discard clear setdefault".split()
)
LOG_METHODS = frozenset("debug info warning error critical exception log".split())
NOT_DRAWS = frozenset("seed get_state set_state getstate setstate spawn SeedSequence Generator PCG64 MT19937".split())
GENERATOR_MAKERS = frozenset("default_rng RandomState Random".split())
GENERATOR_TYPES = frozenset("Generator RandomState Random SystemRandom".split())
CLOCKS = frozenset("time perf_counter monotonic process_time sleep strftime ctime localtime gmtime".split())
FUNCTION_EFFECTS = {
    **dict.fromkeys(("builtins.print", "pprint.pprint", "sys.stdout.write", "sys.stderr.write"), PRINT),
    **dict.fromkeys(("uuid.uuid1", "uuid.uuid4", "os.urandom", "posix.urandom"), RANDOM),
    **dict.fromkeys(("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.date.today"), CLOCK),
    "timeit.default_timer": CLOCK,
}
GRAPH_LOOP_FUNCTIONS = frozenset(("while_loop", "map_fn", "scan", "foldl", "foldr"))
CHANGEABLE = (*peek.CONTAINERS, peek.ARRAY)
SETUP_FUNCTIONS = frozenset(("__init__", "__post_init__", "build"))


class Store:
    """The first assignment that a trace made to something that was there before it."""

    def __init__(self, statement: Statement, name: str, address: Address, was_read: bool, in_graph_loop: bool) -> None:
        self.statement = statement
        self.name = name
        self.address = address
        self.in_graph_loop = in_graph_loop
        old = address.value()
        # An empty place that gets filled is lazy initialisation, not state that is carried from call to call.
        self.carried = snapshot_of(old) if was_read and old is not None and old is not UNKNOWN else None
        self.read_back = False
        self.is_setup = False


class Effects:
    def __init__(self, paths: PathResolver, sites: Sites, outermost: FrameType | None) -> None:
        self.written: set[Slot] = set()
        self.changed: set[int] = set()  # The ids of the containers and arrays that were changed in place.
        # Told the name of each thing that a statement is about to change, and how to look at it.
        self.on_change: Callable[[str, Callable[[], Any]], None] = lambda name, value: None
        self._paths = paths
        self._sites = sites
        self._outermost = outermost
        self._found: dict[tuple[Statement, str], tuple[str, bool]] = {}
        self._read: set[Slot] = set()
        self._missed: set[tuple[Statement, int, Any]] = set()  # Reads of what a holder does not have yet.
        self._stores: dict[Slot, Store] = {}
        self._filled: dict[tuple[Statement, str], Address] = {}
        self._filled_locals: dict[tuple[Statement, str], Any] = {}
        self._scratch: set[int] = set()
        # What the last statement gave to a library's function, which may change it in place as `heappush` does.
        self._handed: list[tuple[Statement, Lookup, int, Snapshot, tuple[bool, bool]]] = []

    def note_read(self, lookup: Lookup, statement: Statement) -> None:
        if lookup.rest:
            self._missed.add((statement, id(lookup.value), lookup.rest[0][1]))
        self._read.update(lookup.slots)
        for slot in lookup.slots:
            if slot in self._stores:
                self._stores[slot].read_back = True

    def note_call(self, lookup: Lookup, use: Use, statement: Statement, frame: FrameType) -> bool:
        """Returns whether the call changes a container, which is no reading of it."""
        methods = [key for how, key in lookup.rest if how is ATTRIBUTE]
        if len(methods) != len(lookup.rest):
            # As in `history["loss"].append(x)`, where a defaultdict is about to make the list.
            fills = (
                peek.sort_of(lookup.value) is peek.MAPPING
                and len(lookup.rest) == 2
                and methods[-1:] == [lookup.rest[1][1]]
            )
            if not (fills and methods[0] in CHANGING_METHODS):
                return False
            if self._note_change(lookup, statement):
                self._add(statement, APPEND, lookup.name + spell_step(lookup.rest[0]), frame)
            return True
        name = ".".join([lookup.name, *methods])
        if peek.sort_of(lookup.value) in peek.CONTAINERS and methods and methods[0] in CHANGING_METHODS:
            if methods[0] == "clear":
                self._scratch.add(id(lookup.value))
            if self._note_change(lookup, statement) and methods[0] != "setdefault":
                self._add(statement, NEXT if methods[0].startswith("pop") else APPEND, lookup.name, frame)
            return True
        if lookup.value is builtins.next and use.first_argument:
            source = self._paths.follow(use.first_argument, frame)
            if source and not source.rest and self._came_from_outside(source) and _is_python_iterator(source.value):
                self._add(statement, NEXT, source.name, frame)
        else:
            effect = _effect_of_call(lookup.value, methods, use.has_arguments, self._came_from_outside(lookup))
            if effect:
                self._add(statement, effect, name, frame)
            elif use.first_argument and _may_change_in_place(lookup, self._paths):
                given = self._paths.follow(use.first_argument, frame)
                if given and not given.rest and self._existed(given) and peek.sort_of(given.value) in CHANGEABLE:
                    before = snapshot_of(given.value)
                    self._handed.append((statement, given, _length(given.value), before, self._surroundings(frame)))
        return False

    def settle(self) -> None:
        """Call it once the last statement has run."""
        while self._handed:
            statement, given, length, before, (is_setup, in_graph_loop) = self._handed.pop()
            if not before.matches(given.value):
                growth = _length(given.value) - length
                self._note_change(given, statement)
                if not (is_setup or statement.runs_once or statement.sets_up or id(given.value) in self._scratch):
                    effect = APPEND if growth > 0 else NEXT if growth < 0 else STATE
                    self._found.setdefault((statement, given.name), (effect, in_graph_loop))

    def note_store(self, lookup: Lookup, use: Use, statement: Statement, frame: FrameType) -> None:
        """`lookup` stops short of the last step."""
        name, address = lookup.name, lookup.address
        if lookup.rest:
            step = lookup.rest[-1]
            if len(lookup.rest) > 1 or self._paths.is_library_module(lookup.value):
                return
            if step[0] is not ATTRIBUTE:
                self._note_change(lookup, statement)
            slot, name = (id(lookup.value), step[1]), name + spell_step(step)
            address = address and (address if step[0] is INDEX else address.then(step))
        elif lookup.is_alias:
            return
        else:
            slot = lookup.slots[-1]
        if address and all(how is ATTRIBUTE for how, _ in lookup.rest):
            self.on_change(name, address.value)
        if address and self._existed(lookup) and slot not in self.written:
            # A Counter, or `counts[key] = counts.get(key, 0) + 1`, counts from an entry that is not there yet.
            is_new_entry = address.value() is UNKNOWN and peek.sort_of(lookup.value) is peek.MAPPING
            counts_anew = is_new_entry and (use.augmented or (statement, *slot) in self._missed)
            if counts_anew or use.augmented and peek.sort_of(address.value()) not in (peek.VARIABLE, peek.OBJECT):
                is_list = peek.sort_of(address.value()) is peek.SEQUENCE
                self._add(statement, APPEND if is_list else COUNTER, name, frame)
            is_setup, in_graph_loop = self._surroundings(frame)
            self._stores[slot] = Store(statement, name, address, slot in self._read, in_graph_loop)
            self._stores[slot].is_setup = is_setup or statement.runs_once
        self.written.add(slot)

    def found(self) -> Iterator[tuple[Statement, str, str, bool]]:
        """Each statement with its effect, the name concerned, and whether it is in the body of a graph loop."""
        for (statement, name), (effect, in_graph_loop) in self._found.items():
            yield statement, effect, name, in_graph_loop
        for store in self._stores.values():
            value = store.address.value()
            if (store.statement, store.name) in self._found or store.is_setup or value is UNKNOWN:
                continue
            holds_tensor = _graph_tensor_in(value) is not None
            if store.statement.sets_up and not holds_tensor:
                continue
            if store.carried and not store.carried.matches(value) and peek.sort_of(value) is not peek.VARIABLE:
                yield store.statement, STATE, store.name, store.in_graph_loop
            elif holds_tensor and not store.read_back:
                yield store.statement, STORE, store.name, False

    def escapes(self, graph: Any, failed: bool) -> Iterator[tuple[Statement, str, str]]:
        """Each statement that stored a graph tensor outside its graph, with the name of its target and the tensor's."""
        kept = [(store.statement, store.name, store.address.value()) for store in self._stores.values()]
        kept += [(statement, name, address.value()) for (statement, name), address in self._filled.items()]
        local = [(statement, name, value) for (statement, name), value in self._filled_locals.items() if failed]
        for position, (statement, name, value) in enumerate(kept + local):
            tensor = _graph_tensor_in(value)
            if tensor is not None:
                from_body = graph is not None and getattr(tensor, "graph", graph) is not graph
                if from_body or position < len(kept):
                    yield statement, name, str(getattr(tensor, "name", ""))

    def changed_arguments(self) -> Iterator[tuple[Statement, str]]:
        for statement, name in self._filled_locals:
            if name.partition("[")[0].partition(".")[0] in statement.scope.parameters:
                yield statement, name

    def _note_change(self, lookup: Lookup, statement: Statement) -> bool:
        """Returns whether the change outlasts the trace."""
        self.changed.add(id(lookup.value))
        if peek.sort_of(lookup.value) not in peek.CONTAINERS:
            return False
        self.on_change(lookup.name, lambda: lookup.value)
        if lookup.address:
            self._filled[statement, lookup.name] = lookup.address
        else:
            self._filled_locals[statement, lookup.name] = lookup.value
        return self._existed(lookup) and id(lookup.value) not in self._scratch

    def _existed(self, lookup: Lookup) -> bool:
        return lookup.address is not None and self.written.isdisjoint(lookup.slots)

    def _came_from_outside(self, lookup: Lookup) -> bool:
        """For a library's object, whose making we do not see: a local name for one counts only if we saw it arrive."""
        return self._paths.is_known_from_outside(lookup.value) if lookup.is_alias else self._existed(lookup)

    def _add(self, statement: Statement, effect: str, name: str, frame: FrameType) -> None:
        if not statement.runs_once and (statement, name) not in self._found:
            is_setup, in_graph_loop = self._surroundings(frame)
            if not is_setup and not (statement.sets_up and effect is not PRINT):
                self._found[statement, name] = (effect, in_graph_loop)

    def _surroundings(self, frame: FrameType | None) -> tuple[bool, bool]:
        """Whether the frame is part of setting an object up, and whether it is part of a graph loop."""
        names = set()
        while frame is not None and frame is not self._outermost:
            name = frame.f_code.co_name
            # TensorFlow's own constructors trace functions, as tf.data does.
            if name in GRAPH_LOOP_FUNCTIONS or self._sites.locate(frame):
                names.add(name.removeprefix("tf__"))
            frame = frame.f_back
        return not names.isdisjoint(SETUP_FUNCTIONS), not names.isdisjoint(GRAPH_LOOP_FUNCTIONS)


def _may_change_in_place(callee: Lookup, paths: PathResolver) -> bool:
    """The user's own functions are followed, and TensorFlow's change no argument."""
    if paths.is_library_module(callee.value):
        return vars(callee.value)["__name__"].partition(".")[0] not in ("tensorflow", "keras", "tf_keras")
    return type(callee.value) is types.BuiltinFunctionType and not callee.rest


def _length(value: Any) -> int:
    return value.size if peek.sort_of(value) is peek.ARRAY else len(value)


def _graph_tensor_in(value: Any) -> Any:
    return next((leaf for leaf in peek.leaves_of(value) if peek.sort_of(leaf) is peek.SYMBOLIC), None)


def _package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _is_python_iterator(value: Any) -> bool:
    return hasattr(type(value), "__next__") and _package_of(type(value)) != "tensorflow"


def _effect_of_call(target: Any, methods: list[str], has_arguments: bool, existed: bool) -> str | None:
    """`target` is as far as the callee could be followed, and `methods` are the attribute names after it."""
    kind = type(target)
    if peek.sort_of(target) is peek.MODULE:
        return _effect_of_function([*vars(target).get("__name__", "").split("."), *methods], has_arguments)
    if issubclass(kind, type):
        return _effect_of_function([*str(target.__module__).split("."), target.__name__, *methods], has_arguments)
    if not methods:
        if kind.__name__ not in ("function", "builtin_function_or_method", "method", "cython_function_or_method"):
            return None
        holder = getattr(target, "__self__", None)
        if holder is not None and peek.sort_of(holder) is not peek.MODULE:
            return _effect_of_call(holder, [target.__name__], has_arguments, existed)
        return _effect_of_function([*str(target.__module__).split("."), target.__name__], has_arguments)

    method, package = methods[-1], _package_of(kind)
    if kind.__name__ in GENERATOR_TYPES and package in ("numpy", "random"):
        return RANDOM if existed and method not in NOT_DRAWS else None
    if package == "scipy" and method == "rvs":
        return RANDOM
    if package in ("queue", "_queue") and existed and method.startswith(("put", "get")):
        return APPEND if method.startswith("put") else NEXT
    is_file = issubclass(kind, io.IOBase) and (existed or kind not in (io.StringIO, io.BytesIO))
    writes = is_file and method in ("write", "writelines") or package == "_csv" and method.startswith("write")
    logs = package == "logging" and method in LOG_METHODS or package == "tqdm" and existed
    return PRINT if writes or logs else None


def _effect_of_function(parts: list[str], has_arguments: bool) -> str | None:
    package, name = parts[0], parts[-1]
    if package == "tensorflow":
        return None
    if parts[:2] == ["numpy", "random"] or package in ("random", "secrets"):
        # A generator that is made with a seed gives the same numbers every time, in a graph or not.
        return None if name in NOT_DRAWS or (name in GENERATOR_MAKERS and has_arguments) else RANDOM
    if package == "time" and name.removesuffix("_ns") in CLOCKS:
        return CLOCK
    if package in ("logging", "absl") and name in LOG_METHODS:
        return PRINT
    if package == "scipy" and name == "rvs":
        return RANDOM
    return FUNCTION_EFFECTS.get(".".join(parts))
