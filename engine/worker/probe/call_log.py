"""Writes call records. Once calls come thick and fast it batches them, since a write costs 2% of a tiny call."""

from __future__ import annotations

import _thread
import collections
import time
from typing import TYPE_CHECKING

from .. import records

if TYPE_CHECKING:
    from ..recording import Recording

# Until this many have been written, not one is lost to a crash.
UNBATCHED_CALLS = 1000
BATCH_NS = 20_000_000
IDLE_SECONDS = 0.25


class CallLog:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        # The fields of each record. Whoever adds one at or after the time `due` calls `flush`.
        self.pending: collections.deque[tuple[int, ...]] = collections.deque()
        self.due = 0
        self._lock = _thread.RLock()
        self._written = 0

    def forked(self) -> None:
        self.pending.clear()
        self._lock, self.due = _thread.RLock(), 0

    def flush(self) -> None:
        with self._lock:
            count = len(self.pending)
            pack, take = records.CALL.pack, self.pending.popleft
            frames = []
            while self.pending:
                frames.append(pack(records.CALL_SIZE, records.CALLS, *take()))
            if frames:
                self._recording.write(b"".join(frames))
            self._written += count
            if self._written >= UNBATCHED_CALLS and not self._recording.is_child:
                if not self.due:
                    _thread.start_new_thread(self._flush_when_idle, ())
                self.due = time.monotonic_ns() + BATCH_NS

    def _flush_when_idle(self) -> None:
        while self._recording.active:
            time.sleep(IDLE_SECONDS)
            if self.pending:
                self.flush()
