"""Reports which variables each trace uses. That tells a new model from an old one in a new function."""

from __future__ import annotations

import itertools
import weakref
import zlib

from ..observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording

DIGESTED_VARIABLES = 4
MAX_DIGESTED_ELEMENTS = 1 << 18


class VariableWatch(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._numbers: dict[int, tuple[int, weakref.ref]] = {}
        self._next_number = itertools.count(1)
        self._first_objects: dict[int, int] = {}

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        owner = trace.owner
        if error is not None or trace.graph is None or owner.role:
            return
        try:
            used = trace.graph.variables
        except AssertionError:  # One of them has been deleted.
            return
        variables = [variable for variable in used if variable.trainable] or used
        if variables:
            is_later_object = self._first_objects.setdefault(owner.function, owner.id) != owner.id
            digest = self._digest(variables) if is_later_object and trace.parent is None else ""
            numbers = sorted(map(self._number, variables))
            self._recording.observe("variables_used", trace=trace.id, variables=numbers, digest=digest)

    def _number(self, variable: Any) -> int:
        key = id(variable)
        if key not in self._numbers:
            self._numbers[key] = (next(self._next_number), weakref.ref(variable, lambda _: self._numbers.pop(key)))
        return self._numbers[key][0]

    def _digest(self, variables: Any) -> str:
        """Of matrices before vectors, since a bias starts out the same in every model."""
        sized = [each for each in variables if 0 < (each.shape.num_elements() or 0) <= MAX_DIGESTED_ELEMENTS]
        sized.sort(key=lambda each: (each.shape.rank < 2, each.shape.num_elements()))
        try:
            with self._recording.own_ops():
                values = [each.numpy().tobytes() for each in sized[:DIGESTED_VARIABLES]]
        except Exception:
            return ""
        # One that this very trace created has no value yet: reading it fails, or gives nothing.
        return "".join(f"{zlib.crc32(value):08x}" for value in values) if all(values) else ""
