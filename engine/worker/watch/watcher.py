"""Decides which traces to follow and when to check them again, so that watching stays cheap."""

from __future__ import annotations

import sys
import time

from ..follower import FrameListener, LineListener
from ..observer import NEVER, Observer, Trace
from .library_state import LibraryState
from .trace_watch import FrameWatch, TraceWatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..recording import Recording
    from .reads import Read

# Following lines slows a trace, and the same code soon has nothing new to show.
FOLLOWED_AT_FIRST = 8
# Every call of a function is checked, for as long as that has taken no more than this and a share of the run.
FULL_CHECKS_NS, FULL_CHECKS_SHARE = 10_000_000, 0.0005
# What it takes to get to a check. One that is this many times as slow as the quickest was interrupted.
REACHING_NS, SLOWEST_CHECK = 10_000, 4
# After that, checks lie this many times their length apart.
TIME_PER_CHECK_TIME = 400
# A check that takes this long reads a big array, and would use that up in a few calls.
DEAR_CHECK_NS, ARRAY_CHECKS_NS = 200_000, 100_000_000
OUTPUT_METHODS = ("write", "flush", "emit")
UNWATCHED_ROLES = ("gradient", "initializer", "saving")


class Watcher(Observer, LineListener):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._start_ns = time.monotonic_ns()
        self._library = LibraryState(recording)
        self._seed: Any = None
        self._trace_counts: dict[int, int] = {}
        self._check_ns: dict[int, int] = {}
        self._reported: set[tuple[str, int, str]] = set()
        recording.follower.listeners.append(self)

    def trace_started(self, trace: Trace) -> None:
        count = self._trace_counts[trace.owner.function] = self._trace_counts.get(trace.owner.function, 0) + 1
        is_power_of_two = count & (count - 1) == 0
        is_due = count <= FOLLOWED_AT_FIRST or is_power_of_two or self._recording.wants_changes
        if is_due and trace.owner.role not in UNWATCHED_ROLES and trace.reason != "earlier":
            trace.notes["watch"] = TraceWatch(self._recording, trace, self._library.meet)
            self._library.begin(trace)
            self._recording.follower.begin()

    def enter(self, frame: FrameType) -> FrameListener | None:
        watch = _watch_of(self._recording.current_trace())
        return FrameWatch(watch, frame) if watch and not self._passes_output_on(frame) else None

    def _passes_output_on(self, frame: FrameType) -> bool:
        """As the user's own stream or log handler does. It is whoever printed that has an effect."""
        code = frame.f_code
        if code.co_name.removeprefix("tf__") not in OUTPUT_METHODS:
            return False
        first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
        return first is sys.stdout or first is sys.stderr or not self._recording.sites.is_direct_call(frame.f_back)

    def constructing(self, frame: FrameType, in_library: bool) -> None:
        watch = _watch_of(self._recording.current_trace())
        if watch:
            watch.constructing(frame, in_library)

    def code_converted(self, original: Any, converted: Any, source: Callable[[], str]) -> None:
        watch = _watch_of(self._recording.current_trace())
        if watch:
            watch.paths.meet_function(original)

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        watch = trace.notes.pop("watch", None)
        if watch:
            if not self._recording.follower.end():
                self._recording.not_seen(
                    "traced_lines",
                    f"What the Python of `{trace.owner.name}` read and did while it was traced, since something else "
                    "called `sys.settrace` meanwhile. Run it without the debugger or tracer.",
                )
            self._library.end(trace)
            trace.notes["reads"] = watch.finish(failed=error is not None)
            self._pass_reads_outwards(trace, trace.parent)

    def seed_read(self) -> None:
        self._library.seed_read()

    def seed_changing(self, old: Any, new: Any) -> None:
        self._seed = old
        self._library.seed_set(lambda: self._seed)
        self._seed = new

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any = ()) -> int:
        outer = self._recording.current_trace()
        if outer:
            self._library.pass_outwards(trace)
            outer.notes["differentiates"] = outer.notes.get("differentiates") or trace.notes.get("differentiates")
        reads = trace.notes.setdefault("reads", [])
        # The engine cannot be told to ask sooner.
        is_polled = self._recording.options.backend == "embedded" and self._library.may_change(trace)
        if not (reads or is_polled):
            return NEVER
        start_ns = time.monotonic_ns()
        stale = [read for read in reads if not read.holds()]
        if stale:
            trace.notes["reads"] = [read for read in reads if read not in stale]
            for read in stale:
                self._report(read, trace, call)
        self._pass_reads_outwards(trace, outer)
        taken_ns = time.monotonic_ns() - start_ns
        quickest_ns = trace.notes["check_ns"] = min(taken_ns, trace.notes.get("check_ns", NEVER))
        cost_ns = REACHING_NS + min(taken_ns, SLOWEST_CHECK * quickest_ns)
        spent_ns = self._check_ns[trace.owner.function] = self._check_ns.get(trace.owner.function, 0) + cost_ns
        allowed_ns = FULL_CHECKS_NS + (start_ns - self._start_ns) * FULL_CHECKS_SHARE
        allowed_ns += ARRAY_CHECKS_NS if quickest_ns > DEAR_CHECK_NS else 0
        return now_ns if spent_ns < allowed_ns else now_ns + cost_ns * TIME_PER_CHECK_TIME

    def pass_begins(self, trace: Trace) -> None:
        self.trace_reused(trace, 0, 0)

    def _pass_reads_outwards(self, trace: Trace, outer: Trace | None) -> None:
        """An outer graph runs the inner one with no call from Python, so it takes over its reads."""
        watch = _watch_of(outer)
        if watch:
            watch.reads.inherit(trace.notes["reads"])

    def _report(self, read: Read, trace: Trace, call: int) -> None:
        key = (read.file, read.line, read.name)
        if key not in self._reported:
            self._reported.add(key)
            site = self._recording.sites.intern(read.file, read.line, read.function)
            self._recording.observe("stale_read", trace=trace.id, call=call, site=site, **read.describe_change())


def _watch_of(trace: Trace | None) -> TraceWatch | None:
    while trace is not None and "watch" not in trace.notes:
        trace = trace.parent
    return trace.notes["watch"] if trace else None
