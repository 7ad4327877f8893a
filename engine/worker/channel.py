"""Writes the shared-memory ring of engine/protocol/channel.h from Python."""

from __future__ import annotations

import _thread
import collections
import mmap
import os
import time

HEADER_SIZE = 128
WRITTEN, CONSUMED, READER = 0, 8, 9
EVERYTHING = 1 << 62


class RingWriter:
    """Thread-safe, and safe to enter again from a finalizer or signal handler that interrupts a write."""

    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, 0)
        self._counters = memoryview(self._memory)[:HEADER_SIZE].cast("Q")
        self._capacity = len(self._memory) - HEADER_SIZE
        self._lock = _thread.RLock()
        self._queue: collections.deque[bytes] = collections.deque()
        self._busy = False
        self._front_start = self._counters[WRITTEN]

    def write(self, frames: bytes) -> None:
        with self._lock:
            self._queue.append(frames)
            if self._busy:
                return
            self._busy = True
            try:
                self._drain()
            finally:
                self._busy = False

    def _drain(self) -> None:
        # Progress is kept in the ring's own counter, so after a KeyboardInterrupt the next write finishes the frame.
        queue, counters, capacity = self._queue, self._counters, self._capacity
        while queue:
            frames = queue[0]
            written = counters[WRITTEN]
            done = written - self._front_start
            left = len(frames) - done
            if left:
                offset = written % capacity
                size = min(left, capacity - written + counters[CONSUMED], capacity - offset)
                if not size:
                    if counters[READER] and not os.path.exists(f"/proc/{counters[READER]}"):
                        counters[CONSUMED] = EVERYTHING  # This process has outlived its recorder.
                    time.sleep(0.0002)
                    continue
                offset += HEADER_SIZE
                self._memory[offset : offset + size] = frames[done : done + size]
                counters[WRITTEN] = written = written + size
                if size < left:
                    continue
            self._front_start = written
            del queue[0]
