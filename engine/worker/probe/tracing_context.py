"""What a trace takes from around it: the global seed, and the threads of a strategy's replicas."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ..wrapping import Attached, wrap
from .internals import find

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook


class TracingContext:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._context = find("python.eager.context")
        self._replica_traces = Attached()

    def attach(self) -> None:
        context, default_graph = self._context, find("python.framework.ops", "get_default_graph")
        self._recording.current_graph = lambda: None if context.executing_eagerly() else default_graph()
        self._recording.has_started = lambda: getattr(context.context_safe(), "_context_handle", None) is not None
        wrap(context, "set_global_seed", self._hook_setting)
        wrap(find("python.framework.random_seed"), "get_seed", self._hook_reading)
        if replica := find("python.distribute.mirrored_run", "_MirroredReplicaThread"):
            wrap(replica, "start", self._hook_start)
            wrap(replica, "run", self._hook_run)

    def _hook_setting(self, original: Hook) -> Hook:
        def set_seed(seed: Any) -> Any:
            self._recording.notify("seed_changing", self._context.global_seed(), seed)
            return original(seed)

        return set_seed

    def _hook_reading(self, original: Hook) -> Hook:
        def get_seed(op_seed: Any) -> Any:
            if not self._context.executing_eagerly():
                self._recording.notify("seed_read")
            return original(op_seed)

        return get_seed

    def _hook_start(self, original: Hook) -> Hook:
        def start(thread: Any) -> None:
            self._replica_traces.attach(thread, self._recording.current_trace())
            original(thread)

        return start

    def _hook_run(self, original: Hook) -> Hook:
        def run(thread: Any) -> None:
            trace = self._replica_traces.get(id(thread))
            if trace and self._recording.active:
                self._recording.continue_trace(trace, functools.partial(original, thread))
            else:
                original(thread)

        return run
