"""Records a script that runs on the embedded engine. Calls and ops are reported by the engine itself, in C++."""

from __future__ import annotations

import os

import _tfscope_engine as engine

from ..history import OpHistory
from ..observer import Observer
from ..recording import Recording
from .bridge import Bridge
from .gpu import GpuLog


class EngineHistory(OpHistory):
    keep_all = staticmethod(engine.keep_all_ops)
    count = staticmethod(engine.count_kept_ops)
    rows = staticmethod(engine.kept_ops)


class ForkedEngine(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def forked(self, had_started: bool) -> None:
        def open_ring() -> int:
            descriptor = self._recording.wake()
            self._recording.write = engine.write_frames  # A ring can have only one writer.
            return descriptor

        engine.reopen_channel(open_ring)
        self._recording.write = engine.write_frames

    def flush(self) -> None:
        engine.flush_eager_ops()


def install(recording: Recording) -> None:
    options = recording.options
    engine.open_channel(options.channel_fd)
    recording.write = engine.write_frames
    recording.on_stop = lambda: engine.stop_recording(True)
    recording.has_started = lambda: bool(engine.count_kept_ops() or engine.count_calls())
    recording.observers.append(ForkedEngine(recording))
    # After the recording's own handler, which may have closed it.
    os.register_at_fork(after_in_child=lambda: recording.active or engine.stop_recording(False))
    recording.read_allocators = lambda: {"CPU:0": engine.large_bytes_in_use()}
    recording.history = EngineHistory()
    recording.current_graph = engine.current_graph
    recording.emit("hello", version=options.version, device="cpu")
    engine.recorder = Bridge(recording)
    GpuLog(recording).install()
