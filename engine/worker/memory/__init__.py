"""Records memory over the run and, whenever it has risen, what holds it. docs/memory.md explains the method."""

from __future__ import annotations

import _thread
import sys
import time

from ..observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ..recording import Recording
    from ..sites import Place

MB = 1_000_000
# Samples lie this share of the run apart, so their number grows only with its logarithm.
SAMPLE_SHARE = 1 / 300
MIN_SAMPLE_NS = 200_000_000
NOTABLE_RISE, NOTABLE_RISE_SHARE = 4 * MB, 0.02
SEARCH_RISE, SEARCH_RISE_SHARE = 16 * MB, 0.1
SEARCH_ALLOWANCE_NS, SEARCH_SHARE = 100_000_000, 0.005
# What a search can take for itself, mostly the ids of what it has seen.
SEARCH_BYTES = 8 * MB


def install(recording: Recording, settings: dict[str, Any]) -> None:
    recording.observers.append(MemoryWatch(recording))


class MemoryWatch(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._gauge = recording.gauge
        self._lock = _thread.allocate_lock()
        self._began = time.monotonic_ns()
        self._due = 0
        self._low = self._highest = 0
        self._on_devices = 0
        self._base = self._searched_at = 0
        self._search_ns = 0
        self._search: Any = None

    def forked(self, had_started: bool) -> None:
        self._lock = _thread.allocate_lock()

    def woken(self) -> None:
        self._gauge.reopen()
        self._due = self._low = self._highest = self._base = 0

    def ticked(self, now_ns: int, place: Place | None) -> None:
        if self._gauge.is_ours_now or not self._lock.acquire(blocking=False):
            return
        try:
            resident = self._gauge.resident()
            self._low = min(self._low or resident, resident)
            if now_ns >= self._due or resident > self._highest + max(NOTABLE_RISE, NOTABLE_RISE_SHARE * resident):
                self._sample(resident, now_ns, place)
            if place and self._is_worth_searching(resident + self._on_devices, now_ns):
                self._look_for_holders(resident + self._on_devices, list(sys._current_frames().values()))
        except MemoryError:
            pass  # The script's own, which it is about to meet.
        finally:
            self._lock.release()

    def _sample(self, resident: int, now_ns: int, place: Place | None) -> None:
        gauge, recording = self._gauge, self._recording
        gauge.update_peak()
        allocators = recording.read_allocators()
        self._on_devices = sum(size for device, size in allocators.items() if not device.startswith("CPU"))
        recording.observe(
            "memory",
            site=recording.sites.intern(*place) if place else 0,
            resident=resident,
            low=self._low,
            peak=max(gauge.peak, resident),
            own=gauge.own,
            available=gauge.available(),
            allocators=[{"device": device, "bytes": size} for device, size in allocators.items()],
        )
        self._low, self._highest = resident, max(self._highest, resident)
        self._due = now_ns + max(MIN_SAMPLE_NS, int((now_ns - self._began) * SAMPLE_SHARE))

    def _is_worth_searching(self, used: int, now_ns: int) -> bool:
        if not self._base and "tensorflow" in sys.modules:
            self._base = self._searched_at = used
        has_risen = used - self._searched_at >= max(SEARCH_RISE, SEARCH_RISE_SHARE * (used - self._base))
        affordable = self._search_ns < SEARCH_ALLOWANCE_NS + SEARCH_SHARE * (now_ns - self._began)
        return bool(self._base) and has_risen and affordable

    def _look_for_holders(self, used: int, frames: list[FrameType]) -> None:
        if self._search is None:
            from .holders import HolderSearch

            self._search = HolderSearch(self._recording.sites)
        start = time.thread_time_ns()
        self._gauge.begin_own_work()
        try:
            self._recording.observe("memory_holders", holders=self._search.find(frames))
        finally:
            self._gauge.end_own_work(SEARCH_BYTES)
        self._searched_at = used
        self._search_ns += time.thread_time_ns() - start

    def script_ended(self, error: BaseException | None) -> None:
        with self._lock:
            try:
                self._sample(resident := self._gauge.resident(), time.monotonic_ns(), None)
                if self._search is not None:
                    self._look_for_holders(resident, [sys._getframe(), *_frames_of(error)])
            except MemoryError:
                pass


def _frames_of(error: BaseException | None) -> list[FrameType]:
    import traceback

    return [frame for frame, _ in traceback.walk_tb(error.__traceback__ if error else None)]
