"""Decides when ops are timed, so that timing stays within a budget of time and memory.

The profiler runs in short stretches that begin and end between calls. After each, it rests for long enough to keep
its cost to SHARE of the run. A graph's first run and some of its first warm ones are timed out of turn, from a budget
of their own. The profiler holds every event in memory, so a watchdog cuts a long call with a loop into slices, and
gives up on the rest of the call once they cost too much.

On a GPU, stopping the profiler shuts CUPTI down, which is safe only while the device is idle. So there is no watchdog,
a call that may be long is not timed, and a stretch ends only when no thread is running a graph.
"""

from __future__ import annotations

import _thread
import time
from typing import TYPE_CHECKING, Any

from ..observer import NEVER
from .cluster import has_other_workers
from .profiler import Profiler
from .state import FIRST_RUNS

if TYPE_CHECKING:
    from ..recording import Recording
    from .devices import Devices
    from .node_names import NodeNames
    from .state import OpenCall, RunHistory, Threads

MS = 1_000_000
SHARE = 0.0025
# The rest is counted in processor time, but a program that mostly waits gets a stretch after this many rests.
MAX_RESTS = 4
# Once its third run has shown how long a graph takes, these are timed too. One that takes long may have few.
WARM_RUNS = frozenset((6, 9, 12, 16, 20, 26, 32, 40, 48, 64))
WARM_RUNS_OF_LONG = WARM_RUNS | frozenset(range(4, 13))
SHORT_RUN_NS, LONG_RUN_NS = MS // 2, 50 * MS
EARLY_ALLOWANCE_NS = 200 * MS
EARLY_SHARE = 0.05
# The rest doubles whenever this much has been recorded, so a long job's samples thin out but never stop.
DOUBLING_BYTES = 64 << 20

STRETCH_CALLS = 4
STRETCH_NS = 5 * MS
ALL_STRETCH_NS = 50 * MS
IDLE_NS = 10 * MS

MIN_SLICE_NS = 50 * MS
MAX_SLICE_NS = 2000 * MS
BOUNDED_SLICE_NS = 5000 * MS
SLICE_BYTES = 1 << 20
# Exporting a profile takes up to this many times its size in memory.
EXPORT_FACTOR = 25
# A slice this small saw next to no ops: the call is being optimised or compiled, or is waiting.
QUIET_BYTES = 16 << 10
SLICES_PER_CALL_NS = 50 * MS
# Stopping TensorFlow's profiler within moments of a collective corrupts its heap. This pause makes that rare.
SETTLING_SECONDS = 0.02
QUIET_WITHIN_NS = 1000 * MS


class ProfileSchedule:
    __slots__ = ("__dict__", "due")

    def __init__(self, recording: Recording, names: NodeNames, devices: Devices, threads: Threads) -> None:
        self._recording = recording
        self._names = names
        self._devices = devices
        self._threads = threads
        self._profiler = Profiler(self.stand_aside)
        self._enabled = self._profiler.available and recording.options.op_timing != "off"
        self._all = recording.options.op_timing == "all"
        # A comparison goes by the calls whose ops are not timed.
        self._wants_warm_runs = "compare" not in recording.options.features
        # From this time on, and on their early runs, calls are offered to `begin`.
        self.due = 0 if self._enabled else NEVER
        self.on = False
        # Rows of [track, start_ns, end_ns, site, bytes], added by the eager hook while `on`.
        self.eager_ops: list[tuple[int, ...]] = []

        self._lock = _thread.RLock()
        self._wake = _thread.allocate_lock()
        self._watching = False
        self._began = time.monotonic_ns()
        self._rest_until = self._rest_at_most_until = self._rest_until_processor = 0
        self._yield_until = 0
        self._early_cost = self._first_runs_cost = 0
        self._total_bytes = 0

        self._calls: list[dict[str, Any]] = []
        self._running: dict[int, tuple[dict[str, Any], RunHistory]] = {}
        self._histories: list[RunHistory] = []
        self._is_early = self._is_first_run = False
        self._calls_left = 0
        self._slice_start = 0
        self._deadline = 0
        self._cost = 0

    def forked(self, may_time_ops: bool) -> None:
        """The profiler needs threads that a fork of a running TensorFlow lacks."""
        self._lock, self._wake, self._watching = _thread.RLock(), _thread.allocate_lock(), False
        if not may_time_ops:
            self._enabled, self.due = False, NEVER

    def has_rested(self) -> bool:
        now = time.monotonic_ns()
        if now >= self.due and not self.on:
            left = min(self._rest_until_processor - time.process_time_ns(), self._rest_at_most_until - now)
            if left > MS:
                self.due = self._rest_until = now + left
        return now >= self.due

    def begin(self, call: OpenCall, history: RunHistory, track: int) -> bool:
        """Offers a call that is about to run. If it is taken, `end` must follow."""
        if self._devices.has_gpu() and not self._suits_gpu(history):
            return False
        with self._lock:
            now = time.monotonic_ns()
            early = history.runs in history.early
            if self.on and self._running and self._is_spent(now) and not (early or self._all):
                # Threads that overlap would otherwise keep a stretch open for good.
                self._deadline = min(self._deadline, now + MIN_SLICE_NS)
                return False
            if not self.on:
                # More samples of other graphs must not leave this one with none.
                self._is_first_run = history.runs in FIRST_RUNS
                spent = self._first_runs_cost if self._is_first_run else self._early_cost
                affordable = spent < EARLY_ALLOWANCE_NS + EARLY_SHARE * (now - self._began)
                # A first run under XLA is the only chance to time the compiler.
                if not (now >= self.due or early and (affordable or history.xla and history.runs == 1)):
                    return False
                if not self._open(early):
                    return False
                now = self._slice_start
            self._profiler.name_thread(track)
            row = {"call": call.id, "trace": call.traced.trace.id if call.traced else 0, "track": track}
            row.update(site=call.site, start_ns=now, end_ns=0, first=history.runs == 1, xla=history.xla)
            self._calls.append(row)
            self._histories.append(history)
            limit = now + _slice_length(history)
            self._deadline = min(self._deadline, limit) if self._running else limit
            self._running[call.id] = (row, history)
            self._calls_left -= 1
            return True

    def _suits_gpu(self, history: RunHistory) -> bool:
        """It first ends a stretch that must not go on, and for that holds this thread back while others finish."""
        may_be_long = history.unbounded and not 0 < history.last_ns < MAX_SLICE_NS
        now = time.monotonic_ns()
        if self.on and (may_be_long or self._is_spent(now)):
            while self.on and self._threads.others_run_graphs() and time.monotonic_ns() < now + QUIET_WITHIN_NS:
                time.sleep(0.001)
            self._close_if_quiet()
        return not may_be_long and (self.on or not self._threads.others_run_graphs())

    def _close_if_quiet(self) -> None:
        with self._lock:
            if not (self._running or self._devices.has_gpu() and self._threads.others_run_graphs()):
                self.close_stretch()

    def end(self, call: OpenCall, end_ns: int) -> None:
        with self._lock:
            if call.id not in self._running:
                # Its slices were reported before the graph that it ran was known.
                self._recording.emit("profile", **self._names.take({call.traced.trace.id if call.traced else 0}))
                return
            row, history = self._running.pop(call.id)
            row["start_ns"], row["end_ns"] = call.execute, end_ns
            row["compiled_until"] = call.compiled_until
            history.last_ns = end_ns - call.execute
            if history.runs == 3 and history.last_ns >= SHORT_RUN_NS and self._wants_warm_runs:
                history.early |= WARM_RUNS_OF_LONG if history.last_ns >= LONG_RUN_NS else WARM_RUNS
            if not self._running:
                self._deadline = end_ns + IDLE_NS
                if self._is_spent(end_ns):
                    self._close_if_quiet()

    def offer_eager_op(self, track: int, now: int) -> None:
        """Opens or closes a stretch for eager ops that no call covers."""
        with self._lock:
            if self.on and now - self._slice_start > self._stretch_length():
                self._close_if_quiet()
            if not self.on and now >= self.due and self._open(early=False):
                self._deadline = self._slice_start + self._stretch_length() + IDLE_NS
            if self.on:
                self._profiler.name_thread(track)

    def close_stretch(self) -> None:
        with self._lock:
            if self.on:
                if self._devices.has_gpu():
                    self._devices.await_earlier_work()
                start = self._recording.clock()
                if has_other_workers():
                    time.sleep(SETTLING_SECONDS)
                self._export()
                self._rest()
                self._recording.worked_since(start)

    def stop(self) -> None:
        with self._lock:
            self._enabled = False
            self.close_stretch()
            self.due = NEVER
            if self._wake.locked():
                self._wake.release()

    def report_programs(self) -> None:
        """Even an empty profile describes what XLA has compiled, so those since the last one need not be lost."""
        with self._lock:
            try:
                if self._profiler.available and not has_other_workers() and self._profiler.start(gpu=False):
                    self._recording.emit("programs", self._profiler.stop()[0])
            except Exception as error:
                self._recording.notice(f"XLA's last programs are missing, as TensorFlow's profiler failed: {error}")

    def _stretch_length(self) -> int:
        return ALL_STRETCH_NS if self._all else STRETCH_NS

    def _is_spent(self, now: int) -> bool:
        return now - self._slice_start > self._stretch_length() or (self._calls_left <= 0 and not self._all)

    def _open(self, early: bool) -> bool:
        if not self._enabled or time.monotonic_ns() < self._yield_until:
            return False
        if has_other_workers() and not self._all:
            self._enabled, self.due = False, NEVER
            self._recording.not_seen(
                "op_times",
                "Op times, and so a worker that is slow inside its graph, since TensorFlow's profiler can crash a job "
                "of several workers. `--op-timing all` takes that risk.",
            )
            return False
        self._cost = 0
        if not self._start():
            self.due = time.monotonic_ns() + 100 * MS
            return False
        self._is_early = early
        self._calls_left = 1 if early else STRETCH_CALLS
        self.due = 0
        if self._devices.has_gpu() or has_other_workers():
            return True
        if not self._watching:
            self._watching = True
            # Not a threading.Thread, which the script could see.
            _thread.start_new_thread(self._watch, ())
        elif self._wake.locked():
            self._wake.release()
        return True

    def _start(self) -> bool:
        before = time.thread_time_ns()
        try:
            self.on = self._profiler.start(self._devices.has_gpu())
        except Exception as error:
            self._give_up(error)
        self._cost += time.thread_time_ns() - before
        self._slice_start = time.monotonic_ns()
        return self.on

    def _give_up(self, error: Exception) -> None:
        """As when the temporary folder is full. The rest of the recording does not need the profiler."""
        self._enabled = False
        self._recording.notice(f"Op timing stopped, because TensorFlow's profiler failed: {error}")

    def _export(self) -> None:
        """Stops the profiler and reports what it has."""
        before, end = time.thread_time_ns(), time.monotonic_ns()
        self.on = False
        data = b""
        self._recording.gauge.begin_own_work()
        try:
            data, size = self._profiler.stop()
        except Exception as error:
            self._give_up(error)
            return
        finally:
            self._recording.gauge.end_own_work(EXPORT_FACTOR * len(data))
        calls, eager_ops, histories = self._calls, self.eager_ops, self._histories
        self._calls = [row for row, _ in self._running.values()]
        self._histories = [history for _, history in self._running.values()]
        self.eager_ops = []
        for history in histories:
            history.bytes_per_ns = max(size / max(end - self._slice_start, 1), history.bytes_per_ns / 2)
        names = self._names.take({row["trace"] for row in calls})
        self._recording.emit(
            "profile", data, start_ns=self._slice_start, end_ns=end, calls=calls, eager_ops=eager_ops, **names
        )
        if not self._running or size > QUIET_BYTES:
            self._total_bytes += size
            self._cost += time.thread_time_ns() - before

    def _rest(self) -> None:
        if self._running:
            self._recording.emit("count", name="calls_timed_in_part", value=len(self._running))
        self._running, self._calls, self._histories = {}, [], []
        if self._is_early:
            self._early_cost += self._cost
            self._first_runs_cost += self._cost if self._is_first_run else 0
        if not self._all and not (self._is_early and self._rest_until):
            rest = self._cost / SHARE * 2 ** (self._total_bytes / DOUBLING_BYTES)
            self._rest_until = time.monotonic_ns() + int(rest)
            self._rest_at_most_until = time.monotonic_ns() + int(rest * MAX_RESTS)
            self._rest_until_processor = time.process_time_ns() + int(rest)
        self.due = self._rest_until if self._enabled else NEVER

    def stand_aside(self) -> None:
        """Before the script starts the profiler itself, or forks a child that would inherit a running one."""
        if not self._recording.active or self._recording.dormant:
            return
        try:
            with self._lock:
                self.close_stretch()
                # Until then, the script may not yet have marked the profiler as taken.
                self._yield_until = time.monotonic_ns() + 50 * MS
        except Exception as fault:
            self._recording.fail(fault)

    def _watch(self) -> None:
        try:
            while self._enabled:
                self._wake.acquire(timeout=IDLE_NS / 1e9 if self.on else -1)
                with self._lock:
                    if self.on and time.monotonic_ns() >= self._deadline:
                        self._cut()
        except Exception as fault:
            self._recording.fail(fault)

    def _cut(self) -> None:
        self._export()
        if self._enabled and self._running and (self._all or self._cost < SLICES_PER_CALL_NS) and self._start():
            self._recording.emit("count", name="profiler_restarts", value=1)
            self._deadline = self._slice_start + min(_slice_length(history) for _, history in self._running.values())
        else:
            self._rest()


def _slice_length(history: RunHistory) -> int:
    if not history.unbounded:
        return BOUNDED_SLICE_NS
    affordable = SLICE_BYTES / history.bytes_per_ns if history.bytes_per_ns else 0
    return int(max(MIN_SLICE_NS, min(affordable, 1.5 * history.last_ns + MIN_SLICE_NS, MAX_SLICE_NS)))
