"""Notices a function that is given the same seed for its stateless random ops, call after call."""

from __future__ import annotations

from ..observer import NEVER, Observer
from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording

REPEATS = 3


class SeedArguments(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any) -> int:
        seen = trace.notes.setdefault("seeds", [])
        if len(seen) >= REPEATS or self._recording.current_trace():
            return NEVER
        seeds = [pair for pair in map(_as_seed, peek.leaves_of(arguments)) if pair]
        if not seeds or seen and seen[0] != seeds:
            seen += [None] * REPEATS
            return NEVER
        seen.append(seeds)
        if len(seen) == REPEATS:
            self._recording.observe("same_seed", trace.id, call, calls=REPEATS)
        return now_ns


def _as_seed(value: Any) -> list[int] | None:
    sort = peek.sort_of(value)
    if sort is peek.TENSOR and value.dtype.is_integer and value.shape == (2,):
        return value.numpy().tolist()
    return value.tolist() if sort is peek.ARRAY and value.dtype.kind in "iu" and value.shape == (2,) else None
