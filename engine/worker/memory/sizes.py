"""How much memory a value keeps alive. It follows the collector's references, so none of the user's code runs."""

from __future__ import annotations

import collections
import gc
import math
import sys
import types
from collections.abc import Callable
from typing import Any

from ..watch import peek

MAX_OBJECTS = 60_000
# Of a longer container, an even spread is measured.
MAX_ITEMS, SPREAD_ITEMS = 2000, 200

TENSORS, ARRAYS, MODELS, VALUES = "tensors", "arrays", "models", "values"
# What these keep is in TensorFlow's own heap, so they can only be counted.
UNSIZED = {"GradientTape": "tapes", "Function": "functions", "ConcreteFunction": "functions"}
HOLLOW = {"Layer": MODELS, "Module": MODELS, "DatasetV2": "datasets", "Dataset": "datasets"}
# A kind that is only looked through, and one that is not looked into.
THROUGH, OPAQUE = "through", "opaque"
CONTAINERS = (list, tuple, dict, set, frozenset, collections.deque)
LOOKED_THROUGH = ("cell", "SimpleNamespace", "_lru_cache_wrapper", "_lru_list_elem", "History", "Queue")


class Size:
    def __init__(self) -> None:
        self.bytes: collections.Counter[str] = collections.Counter()
        self.counts: collections.Counter[str] = collections.Counter()
        self.sampled = False

    @property
    def total(self) -> int:
        return int(sum(self.bytes.values()))

    @property
    def sort(self) -> str:
        unsized = next((each for each in (*UNSIZED.values(), "datasets") if self.counts[each]), "")
        largest = self.bytes.most_common(1)[0][0] if self.bytes else VALUES
        return unsized if unsized == "tapes" or (unsized and largest == VALUES) else largest


class Sizer:
    """Serves one search. What several holders share counts for the first."""

    def __init__(self, is_users: Callable[[type], bool]) -> None:
        self._is_users = is_users
        self._kinds: dict[int, str] = {}
        self.seen: set[int] = set()

    def measure(self, value: Any) -> Size:
        size, left = Size(), MAX_OBJECTS
        pending: list[tuple[Any, str, float]] = [(value, "", 1)]
        while pending and (left := left - 1):
            value, inside, weight = pending.pop()
            if id(value) in self.seen:
                continue
            self.seen.add(id(value))
            kind = self._kinds.get(id(type(value))) or self._learn(value)
            if kind == OPAQUE:
                continue
            if not inside and kind != THROUGH:
                size.counts[kind] += 1
            own, children = _open(value, kind)
            size.bytes[inside or (VALUES if kind == THROUGH else kind)] += int(own * weight)
            if len(children) > MAX_ITEMS:
                # An odd stride, since a dict's keys and values come by turns.
                spread = children[:: len(children) // SPREAD_ITEMS | 1]
                children, weight, size.sampled = spread, weight * len(children) / len(spread), True
            inside = inside or (kind if kind in HOLLOW.values() else "")
            pending += [(child, inside, weight) for child in children]
        size.sampled |= bool(pending)
        return size

    def _learn(self, value: Any) -> str:
        kind = self._kinds[id(type(value))] = self._classify(value)
        return kind

    def _classify(self, value: Any) -> str:
        kind = type(value)
        if issubclass(kind, (type, types.ModuleType)):
            return OPAQUE
        if kind in (bytes, bytearray, str, int, float, complex):
            return VALUES
        names = [base.__name__ for base in kind.__mro__ if peek.is_trusted(base)]
        package = str(type.__getattribute__(kind, "__module__")).partition(".")[0]
        sort = peek.sort_of(value)
        if "ndarray" in names:
            return ARRAYS
        if sort is peek.TENSOR or (sort is peek.VARIABLE and package != "keras" and peek.is_trusted(kind)):
            return TENSORS
        if known := next((table[name] for table in (UNSIZED, HOLLOW) for name in names if name in table), ""):
            return known
        is_container = issubclass(kind, CONTAINERS) or sort in peek.CONTAINERS or sort is peek.VARIABLE
        holds_state = kind.__name__ in LOOKED_THROUGH or package == "pandas" or any("Optimizer" in n for n in names)
        return THROUGH if is_container or holds_state or kind is types.FunctionType or self._is_users(kind) else OPAQUE


def _open(value: Any, kind: str) -> tuple[int, list[Any]]:
    """Its own bytes, and what it refers to."""
    if kind == VALUES:
        return sys.getsizeof(value), []
    if kind == ARRAYS:
        array = sys.modules["numpy"].ndarray
        base = array.base.__get__(value)
        # A view of another array keeps all of that. TensorFlow hands its buffers over through a capsule.
        is_view = isinstance(base, array) or type(base).__name__ in ("mmap", "bytes", "EagerTensor")
        return (0, [base]) if is_view else (array.nbytes.__get__(value), [])
    if kind == TENSORS:
        try:
            return math.prod(value.shape) * value.dtype.size, []
        except (TypeError, ValueError, AttributeError):  # A shape that is open, or a dtype with no size.
            return 0, []
    if kind in UNSIZED.values():
        return 0, []
    if type(value) is types.FunctionType:
        return 0, list(value.__closure__ or ())
    return (sys.getsizeof(value) if type(value) in CONTAINERS else 0), gc.get_referents(value)
