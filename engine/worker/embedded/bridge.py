"""What the engine and the stand-in package call to report the rarer things: functions, keys, traces and names."""

from __future__ import annotations

import functools
import sys
import time
import weakref

import _tfscope_engine as engine

from .. import records
from ..captures import describe_capture
from ..failures.evidence import note_callback_failure, note_conversion_failure
from ..long_keys import MAX_SIGNATURE
from ..native import native
from ..observer import NEVER
from ..recording import identify
from ..sites import line_of
from ..values import spelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from ..observer import FunctionObject, Trace
    from ..recording import Recording


def contained(fallback: Any = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A method that does nothing once the recording has stopped, and whose faults stop it and not the script."""

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def guarded(self: Bridge, *arguments: Any) -> Any:
            if self.recording.active:
                try:
                    return method(self, *arguments)
                except Exception as error:
                    self.recording.fail(error)
            self.recording.passed_over()
            return fallback

        return guarded

    return decorate


class InputWait:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def __enter__(self) -> None:
        self._start_ns = time.monotonic_ns()

    def __exit__(self, *exception: object) -> None:
        if self._recording.active:
            end_ns = time.monotonic_ns()
            self._recording.phase(records.INPUT_WAIT, self._start_ns, end_ns, engine.current_call(), engine.user_site())


class Bridge:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._traces: weakref.WeakValueDictionary[int, Trace] = weakref.WeakValueDictionary()
        self._places: dict[int, tuple[str, int, str, int]] = {}
        self._follows_autograph = False
        self._warned_of_xla = False

    def imported(self, tensorflow: Any, start_ns: int) -> None:
        """Features have been installed by now, so their wishes are known."""
        recording = self.recording
        if not recording.active:
            recording.passed_over()
            return
        from .keys import key_tree

        self._key_tree = key_tree
        wishes = recording.wants_nodes, recording.wants_results, recording.watch_call is not None
        engine.start_recording(self, recording.options, *wishes)
        recording.emit("hello", environment={"NumPy": sys.modules["numpy"].__version__, **engine.describe_cpu()})
        recording.phase(records.IMPORT, start_ns, time.monotonic_ns())
        recording.notify("tensorflow_imported", tensorflow)

    def notify(self, hook: str, *arguments: Any) -> None:
        self.recording.notify(hook, *arguments)

    # Places

    def is_user_code(self, code: CodeType) -> bool:
        return self.recording.sites.is_user_file(code.co_filename)

    def site_of(self, frame: FrameType, caller: int) -> int:
        code = frame.f_code
        place = code.co_filename, line_of(frame) or code.co_firstlineno, code.co_name, caller
        site = self.recording.sites.intern(*place)
        self._places[site] = place
        return site

    def stack_of(self, site: int) -> list[tuple[str, int, str]]:
        """Outermost first."""
        file, line, function, caller = self._places[site]
        return [*(self.stack_of(caller) if caller else ()), (file, line, function)]

    def thread_track(self) -> int:
        return self.recording.thread_track()

    # Functions and traces

    @contained()
    def function_created(self, function: Any, is_method: bool, purpose: str) -> FunctionObject:
        body = function.python_function
        code = identify(body)[0]
        frame: Any = sys._getframe(3)
        while frame.f_back and frame.f_code.co_filename.endswith("polymorphic_function.py"):
            frame = frame.f_back
        origin = "instance" if is_method else "user" if self.is_user_code(frame.f_code) else "library"
        role = purpose if origin == "library" and not (code and self.is_user_code(code)) else ""
        if function._jit_compile and not self._warned_of_xla:
            self._warned_of_xla = True
            self.recording.not_seen(
                "xla",
                "What `jit_compile=True` does: the embedded engine has no XLA. Use `--backend tensorflow`.",
            )
        signature = function.input_signature
        made = self.recording.function_object(
            function,
            body,
            origin,
            role,
            engine.user_stack(),
            reduce_retracing=bool(function._reduce_retracing),
            jit_compile=bool(function._jit_compile),
            input_signature="" if signature is None else repr(list(signature)),
        )
        made.callable = weakref.ref(function)
        return made

    @contained(0)
    def key_of(self, function: Any, call: Any, values: Any) -> int:
        parameters = function._parameters if function else ()
        return self.recording.key(self._key_tree(call, parameters, values, self.recording.values))

    @contained()
    def begin_trace(self, function: Any, body: Any, tracer: Any, asked: Any, values: list[Any], reason: str) -> Trace:
        key = self.key_of(function, asked, values)
        traced_key = key if tracer.call is asked else self.key_of(function, tracer.call, values)
        arguments = {slot.name: value for slot, value in zip(asked.slots, values)}
        call = 0 if reason == "concrete" else engine.claim_call(function._record.id)
        return self._begin(function._record, key, traced_key, reason, call, body, arguments, tracer.graph)

    @contained()
    def begin_dataset_trace(self, wrapper: Any, body: Any, tracer: Any) -> Trace:
        body = wrapper if isinstance(body, engine.Dispatcher) else body
        owner = self.recording.function_object(None, body, "library", "dataset")
        key = self.key_of(None, tracer.call, ())
        return self._begin(owner, key, key, "concrete", 0, body, {}, tracer.graph)

    @contained()
    def restored(self, function: Any, call: Any) -> Trace:
        """A graph that was loaded, and not traced, appears as a trace that took no time."""
        stand_in = type(function.graph.name, (), {})()
        owner = self.recording.function_object(None, stand_in, "library", "")
        key = self.key_of(None, call, ())
        trace = self._begin(owner, key, key, "concrete", 0, None, {}, function.graph)
        self._end(trace, time.monotonic_ns(), function.graph, None)
        return trace

    def _begin(self, *facts: Any) -> Trace:
        if not self._follows_autograph:
            from tensorflow._impl import autograph

            self._follows_autograph = True
            autograph.listeners.append(self._code_converted)
        trace = self.recording.begin_trace(*facts)
        self._traces[trace.id] = trace
        return trace

    @contained()
    def conversion_failed(self, code: Any) -> None:
        note_conversion_failure(code, self.recording)

    @contained()
    def callback_failed(self, error: BaseException) -> None:
        note_callback_failure(error, self.recording)

    def _code_converted(self, original: Any, converted: Any, source: Any) -> None:
        self.recording.notify("code_converted", original, converted, source if callable(source) else lambda: source)

    @contained()
    def end_trace(self, trace: Trace, tracer: Any, concrete: Any, error: BaseException | None) -> None:
        end_ns = time.monotonic_ns()
        signature = "" if concrete is None else spelled(concrete.function_type, str)
        signature = signature if len(signature) <= MAX_SIGNATURE else f"{signature[:MAX_SIGNATURE]}...)"
        self._end(trace, end_ns, tracer.graph, error, signature, tracer.created_variables)

    def _end(
        self, trace: Trace, end_ns: int, graph: Any, error: BaseException | None, signature: str = "", created: int = 0
    ) -> None:
        graph_def, sites, constants, retained_bytes = engine.survey_graph(graph)
        details = {"sites": sites, "captures": _captures_of(graph), "constants": constants}
        facts = {"signature": signature, "nodes": graph._node_count, "retained_bytes": retained_bytes}
        self.recording.end_trace(trace, end_ns, error, graph_def, created_variables=created, details=details, **facts)

    def node_added(self, operation: Any) -> None:
        trace = self.recording.current_trace()
        if trace is not None:
            self.recording.notify("node_added", trace, operation, sys._getframe(1))

    # Calls

    def close_window(self) -> None:
        self.recording.close_window()

    def trace_reused(self, trace_id: int, call: int, now_ns: int, arguments: list[Any]) -> tuple[int, Any]:
        """When to call this again, and None or a test for calling it sooner."""
        trace = self._traces.get(trace_id)
        if trace is None:
            return NEVER, None
        due_ns = self.recording.trace_reused(trace, call, now_ns, arguments)
        return due_ns, trace.tripwire and functools.partial(native.has_tripped, weakref.proxy(trace))

    @contained()
    def watch_call(self, trace_id: int, call: int) -> Any:
        trace, watch = self._traces.get(trace_id), self.recording.watch_call
        return watch(trace, call) if trace and watch else None

    def call_returned(self, function: Any, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        owner = function._record
        return not hasattr(owner, "owner") and self.recording.call_returned(owner, call, args, kwargs or {}, result)

    def input_wait(self) -> InputWait:
        return InputWait(self.recording)

    # Ops

    def send_run_graph(self, trace: int, graph_def: bytes, origins: dict[str, list[str]]) -> None:
        self.recording.emit("run_graph", graph_def, trace=trace, details={"origins": origins})

    def name_steps(self, trace: int, steps: list[tuple[str, str, list[str], int]]) -> list[int]:
        name = self.recording.op_name
        return [name(op, kind="op", trace=trace, node=node, nodes=nodes, site=site) for op, node, nodes, site in steps]

    def name_eager_op(self, op: str, site: int) -> int:
        return self.recording.op_name(op, kind="op", site=site)

    def send_totals(self, rows: list[tuple[int, ...]], calls_timed_in_part: int) -> None:
        if rows:
            self.recording.emit("eager_totals", rows=rows)
        if calls_timed_in_part:
            self.recording.emit("count", name="calls_timed_in_part", value=calls_timed_in_part)


def _captures_of(graph: Any) -> list[dict[str, Any]]:
    from tensorflow._impl.core.variables import variable_of

    captures = []
    for tensor in graph.internal_captures:
        variable = variable_of(tensor)
        captures.append(describe_capture(tensor.op.name, variable))
    return captures
