"""What a backend calls to report a run. It hands out the ids, encodes the events and drives the observers."""

from __future__ import annotations

import _thread
import contextlib
import functools
import itertools
import json
import os
import sys
import time
import weakref

from . import records
from .errors import WORKER_FOLDER, describe_error
from .failures.evidence import Evidence
from .follower import LineFollower
from .gauge import Gauge
from .history import OpHistory
from .long_keys import shorten
from .native import native
from .observer import NEVER, FunctionObject, Observer, Trace
from .sites import Sites
from .values import EqualityClasses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType
    from typing import Any

    from .options import Options

NUMBERED = ("track", "function", "object", "key", "trace", "op", "compilation")
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=str).encode


class WindowClosed(SystemExit):
    """Unwinds the script, with its `finally` blocks, once --max-calls is reached."""


class Refusal(Exception):
    """Raised while installing: the run cannot start as asked. The text names the cause and the next step."""


class Recording:
    __slots__ = ("__dict__", "__weakref__", "active", "dormant", "ring", "watch_call")

    def __init__(self, options: Options, own_folders: Iterable[str] = ()) -> None:
        self.options = options
        # Backends test this before they report. It turns false after a fault and past --max-calls.
        self.active = True
        self.use_ring(options.channel_fd)
        # Set by a backend to hear that `active` is about to turn false, and to report what it still holds.
        self.on_stop: Callable[[], None] = lambda: None
        self.observers: list[Observer] = []
        self.own_observers: list[Observer] = []  # Those of them that a fork drops.
        self.is_child = False
        # A fork reports nothing until it uses TensorFlow. A backend calls `wake` before anything that could hang.
        self.dormant = False
        self.wake: Callable[[], int] = lambda: -1
        # Set by a backend: whether TensorFlow has run anything, and so has its threads.
        self.has_started: Callable[[], bool] = lambda: False
        self.sites = Sites(self.emit, [WORKER_FOLDER, options.library, *own_folders])
        self.follower = LineFollower(self.sites, self.clock, self.spent_since)
        self.values = EqualityClasses(lambda eq: self.observe("object_died", eq=eq))
        # Set by a feature that looks inside graph runs. Given a trace and a call, it returns None or a function to
        # call with (name, op type, outputs) after each node of the graph as traced.
        self.watch_call: Callable[[Trace, int], Callable[[str, str, list, list], None] | None] | None = None
        # Compiles the script. A feature may replace it.
        self.compile: Callable[..., CodeType] = compile
        self.gauge = Gauge()
        # Set by a backend: the bytes in use by each device whose allocator counts them. Any thread may call it.
        self.read_allocators: Callable[[], dict[str, int]] = dict
        self.evidence = Evidence()
        self.history = OpHistory()
        self.eager_gradients = 0
        # Set by a backend: the graph that this thread is adding to, or None if it runs eagerly.
        self.current_graph: Callable[[], Any] = lambda: None
        # Set by a backend: goes around an op of ours that may fail.
        self.own_ops: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
        # The exception that ended the script.
        self.error: BaseException | None = None
        # Backends call it for a trace, a call or an import that they pass over, as in a fork that is not recorded.
        self.passed_over: Callable[[], None] = lambda: None
        # Whether the stepper holds the script, and for how long it has so far.
        self.paused = False
        self.paused_ns = 0
        self._own_ns = 0
        self._not_seen: set[str] = set()
        self._open = True
        self._counters = {name: itertools.count(1) for name in NUMBERED}
        self._functions: dict[tuple, int] = {}
        self._keys: dict[str, int] = {}
        self._watched: dict[int, weakref.ref] = {}
        self._local = _thread._local()
        self._commands = b""

    # Events

    def use_ring(self, descriptor: int) -> None:
        self.ring = native.Ring(descriptor)
        # Takes whole frames. The embedded backend replaces it, since a ring can have only one writer.
        self.write: Callable[[bytes], None] = self.ring.write

    def emit(self, event: str, blob: bytes = b"", /, **fields: Any) -> None:
        fields["event"] = event
        self._send(encode(fields), blob)

    def _send(self, text: str, blob: bytes = b"") -> None:
        if self._open:
            if "\\ud" in text:  # A lone surrogate, as in a file name that is not UTF-8, is not valid JSON.
                data = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
            else:
                data = text.encode()
            self.write(records.EVENT_HEAD.pack(4 + len(data) + len(blob), records.EVENT, len(data)) + data + blob)

    def observe(self, kind: str, /, trace: int = 0, call: int = 0, site: int = 0, **data: Any) -> None:
        if self.active and not self.dormant:
            self.emit(
                "observation", kind=kind, trace=trace, call=call, site=site, time_ns=time.monotonic_ns(), data=data
            )

    def pause(self, paused: bool) -> None:
        """The recorder stops the run's clock in between."""
        now = time.monotonic_ns()
        self.paused = paused
        self.paused_ns += -now if paused else now
        self.emit("pause", paused=paused, time_ns=now)

    def notice(self, text: str) -> None:
        self.emit("notice", text=text)

    def not_seen(self, what: str, message: str) -> None:
        """Says once that something could not be recorded. docs/findings.md lists the values of `what`."""
        if message not in self._not_seen:
            self._not_seen.add(message)
            self.observe("not_seen", what=what, message=message)

    def phase(self, kind: int, start_ns: int, end_ns: int, call: int = 0, site: int = 0, trace: int = 0) -> None:
        if self.active:
            fields = (call, start_ns, end_ns, kind, self.thread_track(), site, trace)
            self.write(records.PHASE.pack(records.PHASE_SIZE, records.PHASES, *fields))

    # Our own work, which is kept out of the script's times

    def clock(self) -> int:
        return time.monotonic_ns() - self.paused_ns

    def spent_since(self, start_ns: int) -> None:
        """For the many small pieces. `start_ns` is from `clock`."""
        ns = time.monotonic_ns() - self.paused_ns - start_ns
        if trace := getattr(self._local, "trace", None):
            trace.own_ns += ns
        else:
            self._own_ns += ns

    def worked_since(self, start_ns: int, trace: int = 0) -> None:
        """For a long piece. With `trace`, it lies in the call that made that trace."""
        if self.current_trace():
            self.spent_since(start_ns)
        else:
            self.observe("own_work", trace, site=self.sites.innermost(), ns=self.clock() - start_ns)

    # Things with ids

    def track(self, name: str, kind: str) -> int:
        track = next(self._counters["track"])
        self.emit("track", id=track, name=name, kind=kind)
        return track

    def thread_track(self) -> int:
        try:
            return self._local.track
        except AttributeError:
            threading = sys.modules.get("threading")
            self._local.track = self.track(threading.current_thread().name if threading else "MainThread", "python")
            return self._local.track

    def key(self, tree: dict[str, Any]) -> int:
        for parameter in tree["parameters"]:
            shorten(parameter["type"])
        text = encode(tree)
        key = self._keys.get(text)
        if key is None:
            key = self._keys[text] = next(self._counters["key"])
            self._send(f'{{"event":"key","id":{key},"tree":{text}}}')
        return key

    def op_name(self, type: str, **fields: Any) -> int:
        name = next(self._counters["op"])
        self.emit("op_name", id=name, type=type, **fields)
        return name

    def compilation(self, **fields: Any) -> int:
        compilation = next(self._counters["compilation"])
        self.emit("compilation", id=compilation, **fields)
        return compilation

    def function_object(
        self,
        holder: Any,
        body: Any,
        origin: str,
        role: str = "",
        site: int | None = None,
        keras_step: str = "",
        **options: Any,
    ) -> FunctionObject:
        """Reports the tf.function object `holder`, made from the callable `body` at `site` (default: here)."""
        code, name, qualified_name = identify(body)
        file, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
        library = not (code and self.sites.is_user_file(file))
        identity = (file, code, name, keras_step)
        function = self._functions.get(identity)
        if function is None:
            function = self._functions[identity] = next(self._counters["function"])
            self.sites.send_file(file)
            names = {"name": name, "qualified_name": qualified_name, "keras_step": keras_step}
            self.emit("function", id=function, file=file, line=line, library=library, **names)
        made = FunctionObject(next(self._counters["object"]), function, name, library, role)
        made.keras_step = keras_step
        site = self.sites.stack() if site is None else site
        self.emit("object", id=made.id, function=function, site=site, origin=origin, role=role, **options)
        if holder is not None:
            self._watched[made.id] = weakref.ref(holder, functools.partial(self._function_died, made.id))
        return made

    def _function_died(self, object_id: int, _: weakref.ref) -> None:
        del self._watched[object_id]
        self.observe("function_died", object=object_id)

    # Traces

    def current_trace(self) -> Trace | None:
        return getattr(self._local, "trace", None)

    def continue_trace(self, trace: Trace, work: Callable[[], Any]) -> Any:
        """For a thread that does a part of another's trace, as a replica's does."""
        self._local.trace = trace
        if not self.follower.is_following:
            return work()
        self.follower.begin()
        try:
            return work()
        finally:
            self.follower.end()

    def begin_trace(
        self,
        owner: FunctionObject,
        key: int,
        traced_key: int,
        reason: str,
        call: int = 0,
        body: Any = None,
        arguments: dict[str, Any] | None = None,
        graph: Any = None,
    ) -> Trace:
        parent = self.current_trace()
        trace = self._local.trace = Trace(next(self._counters["trace"]), owner, reason, parent)
        trace.body, trace.arguments, trace.graph = body, arguments or {}, graph
        places = self.sites.callers()
        site = self.sites.chain(places)
        if parent is None:
            self.evidence.entries.add(tuple(place[:2] for place in places))
        fields = {"id": trace.id, "object": owner.id, "key": key, "traced_key": traced_key, "reason": reason}
        fields.update(site=site, call=call, parent=parent.id if parent else 0, track=self.thread_track())
        self.emit("trace_begin", time_ns=time.monotonic_ns(), **fields)
        start_ns = self.clock()
        self.notify("trace_started", trace)
        self.spent_since(start_ns)
        return trace

    def end_trace(
        self, trace: Trace, end_ns: int, error: BaseException | None, graph_def: bytes = b"", **facts: Any
    ) -> None:
        """`end_ns` is read before the graph is encoded, so that our own work does not count as tracing."""
        self._local.trace = trace.parent
        own_ns, finished_ns = trace.own_ns, end_ns - self.paused_ns
        trace.failed = error is not None
        self.notify("trace_finished", trace, error)
        if trace.graph is not None:
            self.evidence.trace_ended(trace.graph, trace.failed)
        trace.body, trace.arguments, trace.graph = None, {}, None
        described = None if error is None else describe_error(error, self.sites)
        self.emit("trace_end", graph_def, id=trace.id, time_ns=end_ns, own_ns=own_ns, error=described, **facts)
        if trace.parent:
            trace.parent.own_ns += own_ns
        self.worked_since(finished_ns, trace.id)

    # Observers

    @property
    def wants_nodes(self) -> bool:
        return any(observer.wants_nodes for observer in self.observers)

    @property
    def wants_results(self) -> bool:
        return any(observer.wants_results for observer in self.observers)

    @property
    def wants_changes(self) -> bool:
        return any(observer.wants_changes for observer in self.observers)

    def notify(self, hook: str, *arguments: Any) -> None:
        for observer in self._listening():
            try:
                getattr(observer, hook)(*arguments)
            except Exception as error:
                self.fail(error)

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any = ()) -> int:
        """Call it on a trace's first cached call, from the time that it returned, and if its wire has tripped."""
        try:
            return min((each.trace_reused(trace, call, now_ns, arguments) for each in self._listening()), default=NEVER)
        except Exception as error:
            self.fail(error)
            return NEVER

    def call_returned(self, owner: FunctionObject, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        try:
            answers = [observer.call_returned(owner, call, args, kwargs, result) for observer in self._listening()]
        except Exception as error:
            self.fail(error)
            return False
        return any(answers)

    def _listening(self) -> Iterable[Observer]:
        return self.observers if self.active else ()

    def next_command(self, wait: bool = True) -> dict[str, Any] | None:
        """The window's next command. None when nobody is listening any more or, with no `wait`, if none is there."""
        while b"\n" not in self._commands:
            os.set_blocking(self.options.command_fd, wait)
            try:
                data = os.read(self.options.command_fd, 65536)
            except BlockingIOError:
                return None
            if not data:
                return None
            self._commands += data
        line, _, self._commands = self._commands.partition(b"\n")
        return json.loads(line)

    # Endings

    def close_window(self) -> None:
        """Call it in place of starting the first real call past `skip_calls + max_calls`. Nested calls don't count.

        It raises WindowClosed, unless the script is to keep running unrecorded.
        """
        self.stop("max_calls")
        if not self.options.keep_running:
            import threading

            if threading.current_thread() is not threading.main_thread():
                # Only the main thread can unwind the script.
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)
            raise WindowClosed(0)

    def fail(self, error: BaseException) -> None:
        """Stops the recording after a fault of ours, and says so. The script goes on."""
        if self.active:
            import traceback

            where = traceback.extract_tb(error.__traceback__)[-1:]
            place = "".join(f" at {os.path.basename(frame.filename)}:{frame.lineno}" for frame in where)
            self.notice(f"Recording stopped after a fault in tfscope ({error!r}{place}). The script ran on.")
            self.observers = []
            self.stop("fault")

    def stop(self, cut_short: str = "") -> None:
        if not self.active:
            return
        if cut_short:
            self.emit("cut_short", reason=cut_short)
        self.notify("script_ended", self.error)
        self.evidence = Evidence()
        observers, self.observers = self.observers, []
        flush, self.on_stop = self.on_stop, lambda: None
        try:
            flush()
            self._report_own_work()
            self.sites.send_outlines()
            self.active = False
            for observer in observers:
                observer.recording_stopped()
        except Exception as fault:
            self.active = True
            self.fail(fault)

    def _report_own_work(self) -> None:
        ns, self._own_ns = self._own_ns + native.take_own_ns(), 0
        if ns:
            self.observe("own_work", ns=ns)

    def fall_dormant(self, open_ring: Callable[[], int]) -> None:
        def wake() -> int:
            self.dormant = False
            return open_ring()

        def write(frames: bytes) -> None:
            wake()
            self.write(frames)

        self.dormant, self.wake, self.write = True, wake, write
        self._report_own_work()  # It was the parent's, and is dropped.

    def flush(self) -> None:
        if not self.dormant:
            self.notify("flush")

    def finish(self) -> None:
        if not self.dormant:
            self.stop()
            self.emit("finished")
        self.close()

    def close(self) -> None:
        """Writes nothing more."""
        self.dormant = False
        self.active = self._open = False
        self.ring, self.write = None, lambda frames: None


def identify(body: Any) -> tuple[CodeType | None, str, str]:
    """The code, name and qualified name behind a callable, through partials, decorators, methods and `__call__`."""
    for _ in range(32):
        if isinstance(body, functools.partial):
            body = body.func
        elif hasattr(body, "__wrapped__"):
            body = body.__wrapped__
        elif hasattr(body, "__func__"):
            body = body.__func__
        elif not hasattr(body, "__code__") and hasattr(getattr(type(body), "__call__", None), "__code__"):  # noqa: B004
            body = type(body).__call__
        else:
            break
    name = getattr(body, "__name__", type(body).__name__)
    return getattr(body, "__code__", None), name, getattr(body, "__qualname__", name)
