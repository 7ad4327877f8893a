"""Reports what the GPU did, once the script or --device has opened it."""

from __future__ import annotations

import _tfscope_engine as engine

from .. import records
from ..observer import NEVER, Observer, Trace
from ..recording import Recording, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KINDS = ("kernel", "copy", "fill")
REPORT_PERIOD_NS = 500_000_000


class GpuLog(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._is_open = False
        self._is_announced = False
        self._due_ns = 0
        self._cpu_names: dict[int, dict[str, Any]] = {}
        self._names: dict[tuple[int, str], int] = {}
        self._tracks: dict[int, int] = {}
        self._noticed: set[str] = set()
        self._name_op = recording.op_name

    def install(self) -> None:
        engine.on_gpu_open = self._opened
        self._recording.observers.append(self)
        if self._recording.options.device == "gpu":
            problem = engine.gpu_open()
            if problem:
                raise Refusal(f"there is no GPU to run on: {problem} To run on the CPU, leave out --device gpu.")
            engine.gpu_make_default()
            self._announce()
        elif self._recording.options.device == "cpu":
            engine.gpu_problem = "it is hidden by --device cpu."

    def _opened(self) -> None:
        self._is_open = True
        self._recording.op_name = self._remember_name  # type: ignore[method-assign]
        if self._recording.options.op_timing != "off":
            problem = engine.gpu_start_timing()
            if problem:
                self._recording.notice(f"There are no GPU times: {problem}")

    def _announce(self) -> None:
        self._is_announced = True
        device = "emulated gpu" if engine.gpu_is_emulated() else "gpu"
        self._recording.emit("hello", device=device, environment={"GPU": engine.gpu_name()})

    def _remember_name(self, type: str, **fields: Any) -> int:
        name = self._name_op(type, **fields)
        self._cpu_names[name] = fields
        return name

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any) -> int:
        if not self._is_open:
            return NEVER
        if now_ns >= self._due_ns:
            self._due_ns = now_ns + REPORT_PERIOD_NS
            self._report()
        return self._due_ns

    def script_ended(self, error: BaseException | None) -> None:
        if self._is_open:
            self._report()

    def _report(self) -> None:
        timings = engine.gpu_take_timings()
        if timings["used"] and not self._is_announced:
            self._announce()
        for call, op, kind, text, stream, start_ns, end_ns, launch_ns, size in timings["rows"]:
            fields = (call, start_ns, end_ns, launch_ns, size, self._name(op, kind, text), self._track(stream))
            self._recording.write(records.OP.pack(records.OP_SIZE, records.OPS, *fields))
        counts = {f"{loss}_gpu_records": timings[loss] for loss in ("dropped", "untimed", "unattributed")}
        counts["cpu_fallbacks"] = sum(timings["fallbacks"].values())
        for name, value in counts.items():
            if value:
                self._recording.emit("count", name=name, value=value)
        for op in timings["fallbacks"]:
            self._notice_once(f"{op} ran on the CPU, for want of a GPU kernel. Its copies are on the GPU's track.")
        if timings["clock_stepped"]:
            self._notice_once("The system's clock was set during the run, so GPU and CPU times may not line up.")

    def _name(self, op: int, kind: int, text: str) -> int:
        if (op, text) not in self._names:
            self._names[op, text] = self._name_op(text, **{**self._cpu_names.get(op, {}), "kind": KINDS[kind]})
        return self._names[op, text]

    def _track(self, stream: int) -> int:
        if stream not in self._tracks:
            self._tracks[stream] = self._recording.track(f"{engine.gpu_name()}, stream {stream}", "gpu")
        return self._tracks[stream]

    def _notice_once(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            self._recording.notice(text)
