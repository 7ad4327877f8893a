"""Reports XLA's compilations, each with the call that waited for it."""

from __future__ import annotations

import _thread
import hashlib
import time
import types
from typing import TYPE_CHECKING, Any

from .. import records
from ..values import MAX_TEXT
from ..wrapping import on_undo
from .xla_programs import Input, Program

if TYPE_CHECKING:
    from ..recording import Recording
    from .state import OpenCall, Threads
    from .xla_hooks import Argument, NativeCompilation
    from .xla_programs import XlaPrograms

POLL_SECONDS = 0.5
PYTHON_DTYPES = {"half": "float16", "float": "float32", "double": "float64"}
NO_PROGRAM = Program(0, "unknown", [])


class Compilations:
    __slots__ = ("__dict__", "taken")

    def __init__(self, recording: Recording, threads: Threads, programs: XlaPrograms) -> None:
        self._recording = recording
        self._threads = threads
        self._programs = programs
        # Whoever ends a call while `made.value` differs from `taken` calls `take`.
        self.made: Any = types.SimpleNamespace(value=0)
        self.count_address = 0
        try:
            from .xla_hooks import XlaHooks

            self._hooks = XlaHooks(recording.options.library)
            self.made, self.count_address = self._hooks.count, self._hooks.count_address
            on_undo(self._hooks.detach)
        except (ImportError, OSError) as error:  # A Python can be built without ctypes.
            recording.not_seen("xla", f"XLA's compilations were not recorded: {error}.")
        self.taken: int = self.made.value
        self._lock = _thread.RLock()
        self._polling = False
        self._compiler_tracks: dict[int, int] = {}
        self._program_numbers: dict[int, int] = {}
        # By id: each compilation, and how many of its runs have been reported.
        self._reported: dict[int, tuple[NativeCompilation, int]] = {}

    def forked(self) -> None:
        self._lock, self._polling, self._reported = _thread.RLock(), False, {}

    def take(self) -> None:
        """Any thread may call it. A call that compiled is still open then, since it cannot end without doing so."""
        with self._lock:
            while self.taken < self.made.value:
                made = self._hooks.compilation(self.taken)
                call, track = self._call_behind(made)
                if call is not None and call.first_run is not None and made.program() not in call.history.programs:
                    call.first_run.compilations.append((made, track))
                else:
                    self._report(made, call, track)
                self.taken += 1
            if not self._polling:
                self._polling = True
                _thread.start_new_thread(self._poll, ())

    def end_first_run(self, call: OpenCall, held: list[tuple[NativeCompilation, int]]) -> None:
        """Reports the compilations that had to wait until the clusters of the call's graph were known."""
        with self._lock:
            while held:
                made, track = held.pop(0)
                self._report(made, call if _may_have_asked(call, made) else None, track)

    def stop(self) -> None:
        with self._lock:
            if self.taken < self.made.value:
                self.take()
            for call, _ in self._running_calls().values():
                if call.first_run is not None:
                    self.end_first_run(call, call.first_run.compilations)
            self._report_runs()

    def _poll(self) -> None:
        """For a live view, and so that a crash loses little."""
        try:
            while self._recording.active:
                self.take()
                self._report_runs()
                time.sleep(POLL_SECONDS)
        except Exception as fault:
            self._recording.fail(fault)

    def _running_calls(self) -> dict[int, tuple[OpenCall, int]]:
        """By thread, the innermost call whose graph is running, and the thread's track."""
        found = {}
        for thread, state in self._threads.of_all.copy().items():
            call = state.get("top")
            while call is not None and call.history is None:
                call = call.parent
            if call is not None:
                found[thread] = (call, state.get("track", 0))
        return found

    def _call_behind(self, made: NativeCompilation) -> tuple[OpenCall | None, int]:
        """A function compiles on the thread that calls it, and a part of a graph on any of TensorFlow's."""
        running = {
            thread: (call, track)
            for thread, (call, track) in self._running_calls().items()
            if call.execute <= made.start_ns and _may_have_asked(call, made)
        }
        if made.thread in running:
            return running[made.thread]
        name = made.program()
        return max(
            running.values(),
            key=lambda each: (name in each[0].history.programs, -each[0].compiled_until, each[0].execute),
            default=(None, 0),
        )

    def _report(self, made: NativeCompilation, call: OpenCall | None, track: int) -> None:
        recording, name = self._recording, made.program()
        caller = call.traced.trace.id if call and call.traced else 0
        program = self._programs.by_name.get(name) or NO_PROGRAM._replace(trace=caller)
        # Parts of one graph can compile side by side.
        if call is None or not track or made.start_ns < call.compiled_until:
            track = self._compiler_track(made.thread)
        if call is not None:
            call.flags |= records.COMPILED
            call.history.runs = 1  # Its warm-up starts over, so an early run of the new program gets op times.
            recording.notify("call_compiled", call.id)
            call.compiled_until = max(call.compiled_until, made.end_ns)

        runs = made.runs
        number = recording.compilation(
            trace=program.trace,
            kind=program.kind,
            name=name,
            program=self._program_numbers.setdefault(made.name_hash, len(self._program_numbers) + 1),
            key=recording.key(self._key(made.read_arguments(), program.inputs)),
            caller=caller,
            call=call.id if call else 0,
            site=call.site if call else 0,
            track=track,
            start_ns=made.start_ns,
            end_ns=made.end_ns,
            runs=runs,
        )
        self._reported[number] = (made, runs)

    def _report_runs(self) -> None:
        with self._lock:
            grown = [(number, made.runs) for number, (made, runs) in self._reported.items() if made.runs != runs]
            for number, runs in grown:
                self._reported[number] = (self._reported[number][0], runs)
                self._recording.emit("compilation_runs", id=number, runs=runs)

    def _compiler_track(self, thread: int) -> int:
        if thread not in self._compiler_tracks:
            name = f"XLA compiler {len(self._compiler_tracks) + 1}"
            self._compiler_tracks[thread] = self._recording.track(name, "executor")
        return self._compiler_tracks[thread]

    def _key(self, arguments: list[Argument], inputs: list[Input]) -> dict[str, Any]:
        if len(inputs) != len(arguments):
            inputs = [Input(f"input {place}", "inner") for place in range(len(arguments))]
        parameters = []
        for (dtype, shape, values), (name, passing, placeholder) in zip(arguments, inputs):
            node: dict[str, Any] = {"kind": "tensor", "shape": shape, "step": placeholder}
            node["dtype"] = PYTHON_DTYPES.get(dtype, dtype)
            if values is not None:
                digest = hashlib.sha256(values.encode()).digest()
                node.update(
                    kind="literal", type="constant", text=_spell(values, shape), eq=self._recording.values.id_of(digest)
                )
            parameters.append({"name": name, "passing": passing, "type": node})
        return {"parameters": parameters, "context": {}}


def _may_have_asked(call: OpenCall, made: NativeCompilation) -> bool:
    """Auto-clustering names its parts as it makes them, so a graph can have parts that we have not heard of."""
    name = made.program()
    return name in call.history.programs or not (call.history.clusters_known or name.startswith("__"))


def _spell(values: str, shape: list[int]) -> str:
    """TensorFlow's `[1 2][3 4]` as `[[1, 2], [3, 4]]`."""
    text = values[:MAX_TEXT].replace(" ", ", ").replace("][", "], [")
    text = f"[{text}]" if shape else text
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."
