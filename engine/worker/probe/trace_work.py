"""What TensorFlow does inside a trace besides running the body: converting, differentiating and vectorising."""

from __future__ import annotations

import collections
import functools
import sys
from typing import TYPE_CHECKING, Any

from ..observer import Observer
from ..wrapping import hide_frame, wrap
from .internals import find

if TYPE_CHECKING:
    from types import FrameType

    from ..observer import Trace
    from ..recording import Recording
    from ..wrapping import Hook

TIMED = (
    ("python.autograph.impl.api", "_convert_actual", "autograph_ns"),
    ("python.eager.imperative_grad", "imperative_grad", "gradients_ns"),
    ("python.ops.gradients_util", "_GradientsHelper", "gradients_ns"),
)
# Only a function's first call is split, and it can trace twice.
SPLIT_TRACES = 2


class TraceWork(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._reported: collections.Counter[int] = collections.Counter()

    def tensorflow_imported(self, tensorflow: Any) -> None:
        for module, name, field in TIMED:
            if find(module, name):
                wrap(find(module), name, functools.partial(self._hook_timed, field))
        if find("python.ops.parallel_for.pfor", "_fallback_converter"):
            wrap(find("python.ops.parallel_for.pfor"), "_fallback_converter", self._hook_fallback)

    def _hook_timed(self, field: str, original: Hook) -> Hook:
        recording = self._recording

        def timed(*args: Any, **kwargs: Any) -> Any:
            inner = trace = recording.current_trace()
            while trace and trace.parent:
                trace = trace.parent
            is_outermost = trace is not None and not trace.notes.get("timing")
            if trace and is_outermost:
                trace.notes["timing"] = True
            start = recording.clock() - (inner.own_ns if inner else 0)
            try:
                return original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if inner and trace and is_outermost:
                    trace.notes["timing"] = False
                    times = trace.notes.setdefault("times", collections.Counter())
                    times[field] += recording.clock() - inner.own_ns - start

        return timed

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        if trace.parent is None and not trace.owner.role and self._reported[trace.owner.function] < SPLIT_TRACES:
            self._reported[trace.owner.function] += 1
            self._recording.observe("trace_times", trace=trace.id, **trace.notes.get("times", {}))

    def _hook_fallback(self, original: Hook) -> Hook:
        def fall_back(converted: Any, /, *args: Any, **kwargs: Any) -> Any:
            try:
                if trace := self._recording.current_trace():
                    frame = sys._getframe(1)
                    site, direct = self._recording.sites.innermost(frame), self._is_users_call(frame)
                    self._recording.observe(
                        "not_vectorized", trace=trace.id, site=site, op=converted.op_type, direct=direct
                    )
            except Exception as fault:
                self._recording.fail(fault)
            try:
                return original(converted, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise

        return fall_back

    def _is_users_call(self, frame: FrameType | None) -> bool:
        """Whether the user's own code called `vectorized_map`, and not a library or `jacobian`."""
        called = ""
        while frame is not None and not self._recording.sites.locate(frame):
            file = frame.f_code.co_filename
            if "/tensorflow/python/autograph/" not in file and "tfscope_worker" not in file:
                called = frame.f_code.co_name
            frame = frame.f_back
        return called == "vectorized_map"
