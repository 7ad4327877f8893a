"""A few numbers for each result of a function's first calls and of its last, by which two runs can be compared."""

from __future__ import annotations

import collections
import hashlib
import math
from typing import TYPE_CHECKING, Any

from ..observer import FunctionObject, Observer

if TYPE_CHECKING:
    from ..recording import Recording

CALLS = 3
MAX_LEAVES = 64
# Later results are only held, since a digest between two calls would slow the second.
MAX_HELD_CALLS = 2000
MAX_HELD_ELEMENTS = 1 << 21
PLAIN = (bool, int, float, complex, str, bytes)


class ResultDigests(Observer):
    wants_results = True

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._tensorflow: Any = None
        self._calls: collections.Counter[int] = collections.Counter()
        self._latest: dict[int, tuple[int, int, Any]] = {}
        self._held: list[tuple[int, int, int, Any]] = []
        self._held_elements = 0

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tensorflow = tensorflow

    def call_returned(self, owner: FunctionObject, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        self._calls[owner.function] += 1
        if self._calls[owner.function] <= CALLS:
            return self._report(owner.function, self._calls[owner.function], call, result)
        # The script may go on to change a variable or a container, and a tensor never changes.
        leaves = self._leaves(result)
        if owner.function in self._latest and len(self._held) < MAX_HELD_CALLS:
            earlier = self._latest[owner.function]
            self._held_elements += sum(map(_size, earlier[2]))
            self._held += [(owner.function, *earlier)] if self._held_elements < MAX_HELD_ELEMENTS else []
        kept = [None if hasattr(leaf, "assign") else leaf for leaf in leaves or ()]
        self._latest[owner.function] = (self._calls[owner.function], call, kept)
        return leaves is not None

    def script_ended(self, error: BaseException | None) -> None:
        held, latest, self._held, self._latest = self._held, self._latest, [], {}
        for row in held:
            self._report(*row)
        for function, (number, call, leaves) in latest.items():
            self._report(function, number, call, leaves, last=True)

    def _leaves(self, result: Any) -> list[Any] | None:
        try:
            return self._tensorflow.nest.flatten(result)[:MAX_LEAVES]
        except (TypeError, ValueError):
            return None  # An eager body can return anything, such as a dict whose keys do not sort.

    def _report(self, function: int, number: int, call: int, result: Any, last: bool = False) -> bool:
        leaves = self._leaves(result)
        if leaves is not None:
            fields = {"function": function, "number": number, "last": last}
            self._recording.observe("result", call=call, leaves=[digest(leaf) for leaf in leaves], **fields)
        return leaves is not None


def _size(leaf: Any) -> int:
    shape = getattr(leaf, "_shape_tuple", lambda: getattr(leaf, "shape", ()))()
    return math.prod(size or 1 for size in shape or ())


def digest(leaf: Any) -> dict[str, Any] | None:
    """`shape`, and `hash` for text or else sums and a count of values that are not finite. None for other things."""
    import numpy

    own = type(leaf).__module__.partition(".")[0]
    if not (isinstance(leaf, PLAIN) or own == "numpy" or (hasattr(type(leaf), "numpy") and hasattr(leaf, "dtype"))):
        return None
    try:
        array = numpy.asarray(leaf.numpy() if hasattr(leaf, "numpy") else leaf)
    except Exception:  # A resource or variant tensor has no value to read.
        return None
    shape = list(array.shape)
    if array.dtype.kind in "OSU":
        items = [item.encode(errors="replace") if isinstance(item, str) else item for item in array.ravel().tolist()]
        if not all(isinstance(item, bytes) for item in items):
            return None
        return {"shape": shape, "hash": hashlib.sha256(b"\0".join(items)).hexdigest()[:16]}

    with numpy.errstate(all="ignore"):
        values = (array.real + array.imag if array.dtype.kind == "c" else array).astype(numpy.float64).ravel()
        finite = numpy.isfinite(values)
        values = numpy.clip(numpy.where(finite, values, 0.0), -1e290, 1e290)
        # Weights that vary along the tensor make the sum notice values that changed places.
        weighted = values @ numpy.cos(numpy.arange(values.size))
        return {
            "shape": shape,
            "sum": float(values.sum()),
            "weighted_sum": float(weighted),
            "magnitude": float(numpy.abs(values).sum()),
            "not_finite": int(values.size - finite.sum()),
        }
