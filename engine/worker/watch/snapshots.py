"""What a value was when a trace read it, kept in a form that is quick to compare and keeps little alive."""

from __future__ import annotations

import sys
import weakref

from ..values import describe, spelled
from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_ITEMS = 256
MAX_DEPTH = 3
# A bigger array is summed in this many columns, which is as quick as memory. A prime, so that moved rows show too.
COLUMNS = 8191
MAX_TEXT = 60


class Snapshot:
    """Of an object, which is the same only if it is the very one."""

    def __init__(self, value: Any) -> None:
        self._id = id(value)
        self._reference = weakref.ref(value) if type(value).__weakrefoffset__ else None

    def matches(self, value: Any) -> bool:
        return self._reference() is value if self._reference else id(value) == self._id


class ValueSnapshot(Snapshot):
    def __init__(self, value: Any) -> None:
        self._value = value

    def matches(self, value: Any) -> bool:
        old = self._value
        if value is old:
            return True
        if peek.sort_of(value) is not peek.VALUE:
            return False
        try:
            return bool(value == old or (value != value and old != old))
        except (TypeError, ValueError):  # A dtype or a shape against something else.
            return False


class ArraySnapshot(Snapshot):
    def __init__(self, array: Any) -> None:
        self._digest = _digest(array)

    def matches(self, value: Any) -> bool:
        return peek.sort_of(value) is peek.ARRAY and _digest(value) == self._digest


class TensorSnapshot(Snapshot):
    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor  # The graph has captured it anyway.

    def matches(self, value: Any) -> bool:
        old = self._tensor
        if value is old:
            return True
        if peek.sort_of(value) is not peek.TENSOR or value.dtype != old.dtype or value.shape != old.shape:
            return False
        if not old.dtype.is_numpy_compatible:
            return False
        before, after = old.numpy(), value.numpy()
        return bool((before == after).all() if hasattr(before, "all") else before == after)


class ContainerSnapshot(Snapshot):
    def __init__(self, container: Any, depth: int) -> None:
        self._sort = peek.sort_of(container)
        self._length = len(container)
        limit = MAX_ITEMS >> 3 * depth
        self._items = [
            (snapshot_of(key, depth + 1), snapshot_of(item, depth + 1)) for key, item in peek.items_of(container, limit)
        ]

    def matches(self, value: Any) -> bool:
        if peek.sort_of(value) is not self._sort or len(value) != self._length:
            return False
        if self._sort is not peek.MAPPING:
            return all(old.matches(item) for (_, old), item in zip(self._items, value))
        pairs = zip(self._items, peek.items_of(value, len(self._items)))
        return all(old_key.matches(key) and old.matches(item) for (old_key, old), (key, item) in pairs)


def snapshot_of(value: Any, depth: int = 0) -> Snapshot:
    sort = peek.sort_of(value)
    if sort is peek.VALUE:
        return ValueSnapshot(value)
    if sort is peek.ARRAY:
        return ArraySnapshot(value)
    if sort is peek.TENSOR:
        return TensorSnapshot(value)
    if sort in peek.CONTAINERS and depth < MAX_DEPTH:
        return ContainerSnapshot(value, depth)
    return Snapshot(value)


def _digest(array: Any) -> tuple:
    if array.nbytes <= 8 * COLUMNS or array.dtype.hasobject:
        return array.shape, array.dtype, hash(array.tobytes())
    data = sys.modules["numpy"].asarray(array).ravel(order="K").view("uint8")
    whole = data.size - data.size % (8 * COLUMNS)
    sums = data[:whole].view("uint64").reshape(-1, COLUMNS).sum(axis=0)
    return array.shape, array.dtype, hash(sums.tobytes()), hash(data[whole:].tobytes())


def show(value: Any) -> str:
    """A few words for a message."""
    sort = peek.sort_of(value)
    if sort is peek.VALUE:
        text = describe(value) if type(value).__module__ == "builtins" else spelled(value, str)
    elif sort is peek.TENSOR or sort is peek.ARRAY:
        shape = tuple(value.shape)
        noun = "a tensor" if sort is peek.TENSOR else "an array"
        is_number = shape == () and (sort is peek.ARRAY or value.dtype.is_floating or value.dtype.is_integer)
        number = value.numpy() if is_number and sort is peek.TENSOR else value
        text = f"{noun} of {number!s}" if is_number else f"{noun} of shape {shape}"
    elif sort is peek.VARIABLE:
        text = "a variable"
    elif sort in peek.CONTAINERS:
        items = [item for _, item in peek.items_of(value, 6)]
        if sort is peek.SEQUENCE and len(value) <= 6 and all(peek.sort_of(item) is peek.VALUE for item in items):
            text = f"[{', '.join(map(show, items))}]"
        else:
            text = f"a {'dict' if sort is peek.MAPPING else 'set' if sort is peek.SET else 'list'} of {len(value)}"
    elif hasattr(type(value), "_member_map_"):
        text = describe(value)
    else:
        name = value.__name__ if type(value).__name__ == "function" else ""
        text = f"the function {name}" if name else f"an object of class {type(value).__name__}"
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."
