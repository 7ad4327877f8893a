"""Measures how fast this machine multiplies and moves memory, once the script has ended, for `--measure-peak`."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from .observer import Observer

if TYPE_CHECKING:
    from collections.abc import Callable

    from .recording import Recording

SIDES = (1024, 2048, 4096, 8192)
STREAMED_ELEMENTS = 32 << 20
ENOUGH_NS = 100_000_000
ROUNDS = 5


def install(recording: Recording, settings: dict[str, Any]) -> None:
    recording.observers.append(PeakMeter(recording))


class PeakMeter(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._tensorflow: Any = None

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tensorflow = tensorflow

    def recording_stopped(self) -> None:
        if self._tensorflow is None:
            return
        start = time.monotonic_ns()
        try:
            data = {"flops": self._multiply(), "bytes_per_second": self._stream()}
        except Exception as error:  # As when the script has left no memory.
            self._recording.notice(f"The peak could not be measured: {type(error).__name__}: {error}")
            return
        end = time.monotonic_ns()
        self._recording.emit("observation", kind="peak", time_ns=end, data=data | {"spent_ns": end - start})

    def _multiply(self) -> float:
        """A GPU needs larger matrices than a CPU has time for."""
        tf, best = self._tensorflow, 0.0
        for side in SIDES:
            matrix = tf.ones([side, side])
            ns = _fastest(lambda: tf.matmul(matrix, matrix))  # noqa: B023
            best = max(best, 2e9 * side**3 / ns)
            if 8 * ns > ENOUGH_NS:
                break
        return best

    def _stream(self) -> float:
        """A sum reads each byte once and allocates nothing."""
        tf = self._tensorflow
        values = tf.ones([STREAMED_ELEMENTS])
        return 4e9 * STREAMED_ELEMENTS / _fastest(lambda: tf.reshape(tf.reduce_sum(values), [1, 1]))


def _fastest(work: Callable[[], Any]) -> int:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic_ns()
        float(work()[0, 0])  # It waits for the device.
        times.append(time.monotonic_ns() - start)
    return min(times)
