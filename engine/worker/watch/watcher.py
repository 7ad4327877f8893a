"""Decides which traces to follow and when to check them again, so that watching stays cheap."""

from __future__ import annotations

import sys
import time

from ..follower import FrameListener, LineListener
from ..native import native
from ..observer import NEVER, Observer, Trace
from .budget import TIME_PER_CHECK_TIME, TIME_PER_WIRED_CHECK_TIME, CheckBudget
from .library_state import LibraryState
from .trace_watch import FrameWatch, TraceWatch
from .tripwire import SLACK, Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..recording import Recording
    from .reads import Read

# Following lines slows a trace, and the same code soon has nothing new to show.
FOLLOWED_AT_FIRST = 8
OUTPUT_METHODS = ("write", "flush", "emit")
FRAMEWORKS = ("tensorflow", "keras", "tf_keras", "tfscope_worker")
UNWATCHED_ROLES = ("gradient", "initializer", "saving")


class Watcher(Observer, LineListener):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._budget = CheckBudget(recording.options.backend)
        self._library = LibraryState(recording)
        self._seed: Any = None
        self._trace_counts: dict[int, int] = {}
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
        if code.co_name.removeprefix("tf__") not in OUTPUT_METHODS or not code.co_argcount:
            return False
        owner = frame.f_locals.get(code.co_varnames[0])
        if owner is sys.stdout or owner is sys.stderr:
            return True
        if code.co_varnames[0] != "self":
            return False
        caller, locate = frame.f_back, self._recording.sites.locate
        while caller and not locate(caller) and str(caller.f_globals.get("__name__")).partition(".")[0] in FRAMEWORKS:
            caller = caller.f_back
        return caller is not None and not locate(caller)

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
        if not (reads or self._library.may_change(trace)):
            trace.tripwire = None
            return NEVER
        start_ns = time.monotonic_ns()
        has_tripped = native.has_tripped(trace)
        stale = [read for read in reads if not read.holds()]
        if stale:
            reads = trace.notes["reads"] = [read for read in reads if read not in stale]
            for read in stale:
                self._report(read, trace, call)
        self._pass_reads_outwards(trace, outer)
        cost_ns, is_affordable = self._budget.charge(trace, start_ns)
        layout = trace.notes.get("layout")
        if layout is None or stale or layout.routes != len(reads):
            layout = trace.notes["layout"] = Layout(trace, [read.route() for read in reads])
        # A tensor that is made anew for each call, equal to the last, would trip the wire every time.
        is_wired = is_affordable or not has_tripped
        trace.tripwire = layout.tripwire() if is_wired else SLACK
        if is_wired and layout.is_complete:
            return now_ns + cost_ns * TIME_PER_WIRED_CHECK_TIME if reads else NEVER
        return now_ns if is_affordable else now_ns + cost_ns * TIME_PER_CHECK_TIME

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
