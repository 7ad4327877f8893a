"""Looks at the main thread up to a hundred times a second, to split the time that no backend sees by line."""

from __future__ import annotations

import _thread
import sys
import time

from .observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .observer import Trace
    from .recording import Recording
    from .sites import Place

    # The user's frames, innermost first, and the line that waits for them if they produce input.
    Position = tuple[tuple[Place, ...], Place | None]

# Each look takes the GIL and a core from the script, so they thin out once the run is long enough to have many.
MIN_INTERVAL_SECONDS, MAX_INTERVAL_SECONDS = 0.01, 0.1
SHARE_OF_RUN = 0.003
# A child is often terminated, and then has no last chance to report.
CHILD_REPORT_NS = 500_000_000
MAX_FRAMES = 12
CO_GENERATOR = 0x20
LOADER_METHODS = ("__next__", "__getitem__")
TIMED_IMPORTS = ("tensorflow", "keras", "tf_keras")


def install(recording: Recording, settings: dict[str, Any]) -> None:
    recording.observers.append(LineSampler(recording))


class LineSampler(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        threading = sys.modules.get("threading")
        # A child joins on whichever thread imports TensorFlow, and `record` is about the thread that calls it.
        is_own = recording.options.attached or not threading
        self._thread = threading.main_thread().ident if threading and not is_own else _thread.get_ident()
        self._open_traces = 0
        self._running = True
        self._seen: dict[Position, int] = {}
        self._looking = _thread.allocate_lock()
        self._start()

    def _start(self) -> None:
        # Not a threading.Thread, which the script would find among its own.
        _thread.start_new_thread(self._sample, (time.sleep, time.monotonic_ns))

    def forked(self, had_started: bool) -> None:
        self._thread, self._seen, self._looking = _thread.get_ident(), {}, _thread.allocate_lock()

    def woken(self) -> None:
        self._start()

    def trace_started(self, trace: Trace) -> None:
        self._open_traces += 1

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        self._open_traces -= 1

    def script_ended(self, error: BaseException | None) -> None:
        self._running = False
        self._recording.observe("script_ended")
        if self._looking.acquire(timeout=1):  # Its last look may be reading what is about to be closed.
            self._looking.release()
        self._report()

    def _report(self) -> None:
        sites, seen, self._seen = self._recording.sites, self._seen, {}
        for (stack, consumer), ns in seen.copy().items():
            self._recording.observe(
                "line_sample",
                site=sites.chain(reversed(stack)),
                ns=ns,
                consumer=sites.intern(*consumer) if consumer else 0,
            )

    def _sample(self, sleep: Any, clock: Any) -> None:
        first = last = reported = clock()
        while self._running and self._recording.active:
            sleep(min(max((last - first) / 1e9 * SHARE_OF_RUN, MIN_INTERVAL_SECONDS), MAX_INTERVAL_SECONDS))
            now = clock()
            is_known = self._open_traces or self._recording.paused
            key = None if is_known else self._position(sys._current_frames().get(self._thread))
            if key:
                self._seen[key] = self._seen.get(key, 0) + now - last
            with self._looking:
                if self._running:
                    self._recording.notify("ticked", now, key[0][0] if key else None)
            if self._recording.is_child and now - reported > max(CHILD_REPORT_NS, (now - first) // 20):
                reported = now
                self._report()
            last = now

    def _position(self, frame: FrameType | None) -> Position | None:
        stack: list[Place] = []
        consumer = None
        producing = False
        while frame is not None:
            code = frame.f_code
            if code.co_name == "<module>" and frame.f_globals.get("__name__") in TIMED_IMPORTS:
                return None
            place = self._recording.sites.locate(frame)
            if place:
                stack.append(place)
                if producing:
                    consumer = place
                is_generator = bool(code.co_flags & CO_GENERATOR) and code.co_name != "<genexpr>"
                # A generator that a library resumes, as contextlib does, is not looped over by the line outside it.
                producing = (is_generator or code.co_name in LOADER_METHODS) and self._is_user(frame.f_back)
            frame = frame.f_back
        return (tuple(stack[:MAX_FRAMES]), consumer) if stack else None

    def _is_user(self, frame: FrameType | None) -> bool:
        return frame is not None and self._recording.sites.is_user_file(frame.f_code.co_filename)
