"""Counts and times every eager op that no tf.function covers, by line, and every wait for an iterator.

The commonest case is in engine/probe_native/eager_op_hook.cpp.
"""

from __future__ import annotations

import os
import struct
import sys
import time
from typing import TYPE_CHECKING, Any

from .. import records
from ..history import OPS_PER_LINE
from ..native import native
from ..wrapping import hide_frame
from .internals import find
from .support import locate

if TYPE_CHECKING:
    from types import FrameType

    from .hooks import Parts

INPUT_WAITS = frozenset(
    ["IteratorGetNext", "IteratorGetNextSync", "IteratorGetNextAsOptional", "MultiDeviceIteratorGetNextFromShard"]
)
NOTABLE_END_NS = 20_000_000
REPORT_EVERY_NS = 1_000_000_000
COUNTING_NS = 500_000_000
NOTABLE_COLLECTIVE_NS = 1_000_000
# A line is worth the profiler's while once it has run this many ops.
HOT_LINE_OPS = 64
UNSEEN = (0, 0)
MAX_INPUTS = 1024
# The floats, complex numbers, resources and variants of TensorFlow's enumeration.
DIFFERENTIABLE = frozenset((1, 2, 8, 14, 18, 19, 20, 21))


class EagerOps:
    __slots__ = ("__dict__", "report_at")

    def __init__(self, parts: Parts) -> None:
        recording = self._recording = parts.recording
        self._threads = parts.threads
        self._user_frames = parts.user_frames
        self._schedule = parts.schedule
        self._pipelines = parts.pipelines
        self._devices = parts.devices
        self._runtime = find("python.pywrap_tfe")
        self._tensor_class = find("python.framework.ops", "EagerTensor")
        self._variable_class = find("python.ops.variables", "Variable")
        self._available = bool(locate("eager_op") and locate("slow_eager_op"))
        self._suspensions = 1
        self._hot = 0 if recording.options.op_timing == "all" else HOT_LINE_OPS
        # By innermost site: the rows of `eager_totals`.
        self._totals: dict[int, memoryview] = {}
        self._total_bytes: dict[int, bytearray] = {}
        self.report_at = self._reported_ns = 0
        if self._available:
            self._fast, self._slow = self._runtime.TFE_Py_FastPathExecute, self._runtime.TFE_Py_Execute
            own = {"general": self._ran, "failed": self._failed, "ops": self, "totals": self._total_bytes}
            own |= {"tensor_class": self._tensor_class, "kept_ops": OPS_PER_LINE}
            own |= {"special": INPUT_WAITS | {"SyncDevice"}, "notable_ns": NOTABLE_COLLECTIVE_NS}
            self._fast_hook = native.EagerOpHook(self._fast, parts.for_native(**own))
        self.resume()

    def suspend(self) -> None:
        """Takes the hooks away, so that an eager body is timed as it would run without us."""
        self._suspensions += 1
        if self._available:
            self._runtime.TFE_Py_FastPathExecute, self._runtime.TFE_Py_Execute = self._fast, self._slow

    def resume(self) -> None:
        self._suspensions -= 1
        if self._available and not self._suspensions:
            self._runtime.TFE_Py_FastPathExecute = self._fast_hook

    def report(self) -> None:
        self.report_at = time.monotonic_ns() + REPORT_EVERY_NS
        since, self._reported_ns = self._reported_ns, time.monotonic_ns()
        # An op may have ended a moment before the last report, and been counted after it.
        if rows := [total.tolist() for total in list(self._totals.values()) if total[4] > since - COUNTING_NS]:
            self._recording.emit("eager_totals", rows=rows)

    def forked(self) -> None:
        self._totals.clear()
        self._total_bytes.clear()

    def _failed(self, args: Any, error: BaseException, start: int) -> None:
        if type(error).__name__ == "_FallbackException":
            self._runtime.TFE_Py_Execute = self._slow_hook
        elif args[1] in INPUT_WAITS and self._recording.active and not self._threads.foreign:
            self._waited_for_the_end(args[3], start, sys._getframe(1))

    def _slow_hook(self, *args: Any) -> Any:
        """Graphs run by the slow path too, so it is hooked only for the one op that the fast path has just refused."""
        self._runtime.TFE_Py_Execute = self._slow
        top, start = self._threads.top, time.monotonic_ns()
        try:
            result = self._slow(*args)
        except BaseException as error:
            hide_frame(error)
            raise
        if top is None or top.flags & records.EAGER:
            self._ran((args[0], os.fsdecode(args[2]), None, *args[3]), result, start, time.monotonic_ns())
        return result

    def _ran(self, args: Any, result: Any, start: int, end: int) -> None:
        recording, threads, name = self._recording, self._threads, args[1]
        if recording.active and not threads.foreign and not self._pipelines.polling:
            try:
                site = self._executed(name, result, start, end, sys._getframe(1))
                if recording.history.wanted or self._totals.get(site, UNSEEN)[1] <= OPS_PER_LINE and not threads.top:
                    self.remember(name, site, args[3:], result)
                if name in INPUT_WAITS:
                    self._waited(args[3], site, start, end)
            except Exception as fault:
                recording.fail(fault)

    def remember(self, name: str, site: int, inputs: Any, result: Any) -> None:
        """The fast path takes variables, lists of tensors and attributes, all in a row."""
        if name in INPUT_WAITS:
            return
        flat = [item for each in inputs for item in (each[:MAX_INPUTS] if type(each) in (list, tuple) else [each])]
        tensors: Any = (
            getattr(each, "_handle", None) if isinstance(each, self._variable_class) else each for each in flat
        )
        taken = [each._id for each in tensors if type(each) is self._tensor_class]
        outputs = result if type(result) in (list, tuple) else [result]
        outputs = [each for each in outputs if type(each) is self._tensor_class]
        floats = any(each._datatype_enum() in DIFFERENTIABLE for each in outputs)
        self._recording.history.add((name, site, taken, [each._id for each in outputs], floats))

    def _executed(self, name: str, result: Any, start: int, end: int, frame: FrameType) -> int:
        threads, schedule = self._threads, self._schedule
        site = self._user_frames.innermost(frame)
        tensor = result[0] if type(result) is list and result else result
        try:
            is_ready = type(tensor) is self._tensor_class and not self._devices.is_async
            elements = tensor._num_elements() if is_ready else 0
        except Exception:  # A tensor of a parallel device has no one shape.
            elements = 0
        if schedule.on:
            size = elements * tensor.dtype.size if elements and tensor.dtype.is_numeric else 0
            schedule.eager_ops.append((threads.track or threads.new_track(), start, end, site, size))
        if name in INPUT_WAITS or threads.top is not None or name == "SyncDevice":
            return site
        if end - start > NOTABLE_COLLECTIVE_NS and name.startswith("Collective"):
            self._recording.observe("collective", site=site, ns=end - start)
            return site
        total = self._totals.get(site)
        if total is None:
            row = bytearray(struct.pack("6q", self._recording.sites.stack(frame), 0, 0, start, 0, 0))
            total = self._totals[site] = memoryview(self._total_bytes.setdefault(site, row)).cast("q")
        total[1] += 1
        total[2] += end - start
        total[4] = end
        total[5] += elements
        if end >= schedule.due and total[1] > self._hot and schedule.has_rested():
            schedule.offer_eager_op(threads.track or threads.new_track(), end)
        if end >= self.report_at:
            self.report()
        return site

    def _waited(self, iterator: Any, site: int, start: int, end: int) -> None:
        top = self._threads.top
        self._recording.phase(records.INPUT_WAIT, start, end, top.id if top else 0, site)
        self._pipelines.waited(iterator, site, end - start)
        if end >= self._pipelines.due and top is None:
            self._pipelines.poll()

    def _waited_for_the_end(self, iterator: Any, start: int, frame: FrameType) -> None:
        """A pipeline can work for long before it says that it has no more. A quick answer is no step's wait."""
        end = time.monotonic_ns()
        try:
            if end - start >= NOTABLE_END_NS:
                self._waited(iterator, self._user_frames.innermost(frame), start, end)
        except Exception as fault:
            self._recording.fail(fault)
