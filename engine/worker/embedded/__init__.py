"""Records a script that runs on the embedded engine. Calls and ops are reported by the engine itself, in C++."""

from __future__ import annotations

import os

import _tfscope_engine as engine

from ..history import OpHistory
from ..recording import Recording
from .bridge import Bridge
from .gpu import GpuLog


class EngineHistory(OpHistory):
    keep_all = staticmethod(engine.keep_all_ops)
    count = staticmethod(engine.count_kept_ops)
    rows = staticmethod(engine.kept_ops)


def install(recording: Recording) -> None:
    options = recording.options
    engine.open_channel(options.channel_fd)
    recording.write = engine.write_frames
    recording.on_stop = lambda: engine.stop_recording(True)
    os.register_at_fork(after_in_child=lambda: engine.stop_recording(False))
    recording.read_allocators = lambda: {"CPU:0": engine.large_bytes_in_use()}
    recording.history = EngineHistory()
    recording.current_graph = engine.current_graph
    recording.emit("hello", version=options.version, device="cpu")
    engine.recorder = Bridge(recording)
    GpuLog(recording).install()
