"""Which devices TensorFlow uses, and the script's waits for one that runs behind it.

On a GPU or under asynchronous execution, a call returns once its work is queued, and a later line waits for it.
"""

from __future__ import annotations

import contextlib
import sys
import time
from typing import TYPE_CHECKING, Any

from .. import records
from ..wrapping import hide_frame, wrap
from .internals import find

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook
    from .state import OpenCall, Threads

NOTABLE_WAIT_NS = 50_000
# Where the script waits: in reading a value, and in waiting outright.
WAITS = (
    ("python.framework.ops", "_EagerTensorBase", "_numpy"),
    ("python.eager.executor", "Executor", "wait"),
    ("python.eager.context", "Context", "sync_executors"),
)


class Devices:
    __slots__ = ("__dict__", "is_async", "runs_ahead")

    def __init__(self, recording: Recording, tensorflow: Any, threads: Threads) -> None:
        self._recording = recording
        self._tensorflow = tensorflow
        self._threads = threads
        self._gpu: bool | None = None
        self.is_async = False
        self.runs_ahead = False
        runtime, context = find("python.pywrap_tfe"), find("python.eager.context", "context_safe")()
        if context is not None and context._context_handle is not None and context.executor.is_async():
            self._became_async()
        for name, is_async in (("TFE_NewExecutor", 0), ("TFE_ContextOptionsSetAsync", 1)):
            if hasattr(runtime, name):
                wrap(runtime, name, lambda original, at=is_async: self._hook_executor(at, original))  # type: ignore[misc]

    def _hook_executor(self, position: int, original: Hook) -> Hook:
        def configure(*arguments: Any) -> Any:
            if arguments[position]:
                self._became_async()
            return original(*arguments)

        return configure

    def _became_async(self) -> None:
        self.is_async = True
        # An op that fails in the queue fails all that follow it, and those are the script's.
        context = find("python.eager.context")
        self._recording.own_ops = lambda: context.execution_mode(context.SYNC)
        self._run_ahead()

    def _run_ahead(self) -> None:
        if not self.runs_ahead:
            self.runs_ahead = True
            for module, owner, name in WAITS:
                if hasattr(find(module, owner), name):
                    wrap(find(module, owner), name, self._hook_wait)

    def has_gpu(self) -> bool:
        """Asking sets the devices up for good, so it waits until the script has run something."""
        if self._gpu is None:
            config = self._tensorflow.config
            gpus = config.get_visible_devices("GPU")
            self._gpu = bool(gpus)
            names = [config.experimental.get_device_details(gpu).get("device_name", gpu.name) for gpu in gpus]
            environment = {"GPU": ", ".join(names)} if gpus else {}
            self._recording.emit("hello", device="gpu" if gpus else "cpu", environment=environment)
            if gpus:
                self._run_ahead()
            elif self._recording.options.device == "gpu":
                self._recording.notice("A GPU was asked for, but this TensorFlow sees none. The script ran on the CPU.")
        return self._gpu

    def synchronize(self) -> None:
        """Waits for the work that has been queued. An error in that work stays for the script to meet."""
        threads = self._threads
        was_foreign, threads.foreign = threads.foreign, True  # The ops that this runs are not the script's.
        try:
            with contextlib.suppress(self._tensorflow.errors.OpError):
                if self.is_async:
                    find("python.eager.context", "context")().executor.wait()
                if self._gpu:
                    self._tensorflow.test.experimental.sync_devices()
        finally:
            threads.foreign = was_foreign

    def await_earlier_work(self, call: OpenCall | None = None) -> int:
        """Returns by how much to move the start of `call`, so that the wait is no part of it."""
        start = time.monotonic_ns()
        self.synchronize()
        if call is not None and call.flags & records.MISS:
            return 0
        end = time.monotonic_ns()
        self._waited(call.start if call else start, (call.start if call else start) + end - start)
        return end - start

    def _hook_wait(self, original: Hook) -> Hook:
        def wait(*arguments: Any) -> Any:
            start = time.monotonic_ns()
            try:
                return original(*arguments)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if self._threads.top is None and not self._threads.foreign:
                    self._waited(start, time.monotonic_ns())

        return wait

    def _waited(self, start: int, end: int) -> None:
        if end - start >= NOTABLE_WAIT_NS and not self._recording.dormant:
            site = self._recording.sites.innermost(sys._getframe(1))
            self._recording.phase(records.DEVICE_WAIT, start, end, site=site, trace=self._threads.launched)
