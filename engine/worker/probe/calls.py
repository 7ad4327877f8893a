"""Reports calls. Each passes through three hooks, whose commonest case is in engine/probe_native/call_hooks.cpp."""

from __future__ import annotations

import itertools
import sys
import threading
import time
import types
from typing import TYPE_CHECKING, Any

from ..native import native
from ..records import CALL, CALL_SIZE, CALLS, DIRECT, EAGER, FAILED, LAUNCHED, MISS, NESTED, OPS_TIMED, SKIPPED
from ..wrapping import hide_frame
from .internals import find
from .keys import KeyReader, bind_arguments
from .state import OpenCall, RunHistory, Traced
from .support import FUNCTIONS

if TYPE_CHECKING:
    from ..observer import FunctionObject
    from ..wrapping import Hook
    from .hooks import Parts
    from .state import FunctionState

MAX_REMEMBERED_KEYS = 4096
clock = time.monotonic_ns


def _count_elements(tensors: tuple[Any, ...]) -> int:
    try:
        return sum([tensor._num_elements() for tensor in tensors])
    except Exception:  # A leaked symbolic tensor, which the run itself will refuse, or one on a parallel device.
        return 0


def _is_due(call: OpenCall, traced: Traced) -> bool:
    """A nested call always is, since an outer trace takes over what this one read."""
    return bool(call.flags & NESTED) or call.start >= traced.trace.reuse_due_ns or native.has_tripped(traced.trace)


class Calls:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._recording = parts.recording
        self._threads = parts.threads
        self._schedule = parts.schedule
        self._executing_eagerly = find("python.eager.context", "executing_eagerly")
        self._ids = itertools.count(1)
        self._devices = parts.devices
        self._compilations = parts.compilations
        self._innermost = parts.user_frames.innermost
        self._wants_results = parts.recording.wants_results
        self._has_window = parts.recording.options.skip_calls or parts.recording.options.max_calls
        self._real_calls = itertools.count(1)
        # By the name of a function in the runtime. A trace has two if it also runs under a tape.
        self._histories: dict[bytes, RunHistory] = {}
        self._gradients: dict[bytes, Traced] = {}
        self._adopting = threading.RLock()

    def hook_call(self, original: Hook) -> Hook:
        recording, threads, states = self._recording, self._threads, self._parts.functions.states
        begin, end = self._begin, self._end
        # Reading this first saves a property on each call.
        eagerness = find(f"{FUNCTIONS}.eager_function_run") or types.SimpleNamespace(RUN_FUNCTIONS_EAGERLY=True)

        def call_function(function: Any, /, *args: Any, **kwargs: Any) -> Any:
            call = None
            if recording.active:
                try:
                    state: Any = states.get(id(function))
                    if state is None or state.reported is None:
                        state = self._parts.functions.use(function)
                        self._parts.tracing.adopt_cache(state.reported, function)
                    eager = eagerness.RUN_FUNCTIONS_EAGERLY and function._run_functions_eagerly
                    cache = function._function_cache
                    call = begin(state.reported)
                except Exception as fault:
                    recording.fail(fault)
            try:
                if call is None:
                    recording.passed_over()
                    return original(function, *args, **kwargs)
                call.function = function
                call.cache = cache
                call.args = args
                call.kwargs = kwargs
                if eager:
                    result = self._run_body(call, state)
                else:
                    call.start = clock()
                    result = original(function, *args, **kwargs)
                    end(call, clock())
            except BaseException as error:
                if call is not None and threads.top is call:
                    call.flags |= FAILED
                    end(call, clock())
                hide_frame(error)
                raise
            if self._wants_results and state.wants_results and recording.active and not call.flags & NESTED:
                state.wants_results = recording.call_returned(call.owner, call.id, args, kwargs, result)
            return result

        if self._has_window or self._wants_results:
            return call_function
        own = {"general": call_function, "end": end, "states": states, "eagerness": vars(eagerness), "ids": self._ids}
        own |= {"executing_eagerly": self._executing_eagerly, "compiled_at": self._compilations.count_address}
        return native.CallHook(original, self._parts.for_native(**own))

    def hook_concrete_call(self, original: Hook) -> Hook:
        def call_concrete(concrete: Any, /, *args: Any, **kwargs: Any) -> Any:
            call = None
            if self._recording.active:
                try:
                    call = self._begin_direct(concrete)
                except Exception as fault:
                    self._recording.fail(fault)
            try:
                return original(concrete, *args, **kwargs)
            except BaseException as error:
                if call is not None:
                    call.flags |= FAILED
                hide_frame(error)
                raise
            finally:
                if call is not None:
                    self._end(call, clock())

        return call_concrete

    def hook_lookup(self, original: Hook) -> Hook:
        recording, threads, all_traced = self._recording, self._threads, self._parts.tracing.traced
        tracing = self._parts.tracing

        def looked_up(concrete: Any, cache: Any, function_type: Any, context: Any = None) -> None:
            call: Any = threads.top
            try:
                if concrete is None:
                    call.request = (function_type, context)
                    if self._devices.runs_ahead and call.id and not call.flags and recording.active:
                        # Its first run will wait for the device, which by then could not be told from tracing.
                        call.start += self._devices.await_earlier_work(call)
                elif call.id and recording.active:
                    traced = call.traced = all_traced.get(id(concrete)) or tracing.adopt_earlier(call.owner, concrete)
                    if traced is not None:
                        if not traced.exact:
                            call.key = traced.requests.get(function_type, -1)
                            if call.key < 0:
                                self._remember_key(call, traced, function_type, context)
                        is_due = _is_due(call, traced) or call.site not in traced.sites
                        if is_due and not call.flags & MISS:
                            traced.sites.add(call.site)
                            self._notify_reuse(call, traced)
            except Exception as fault:
                recording.fail(fault)

        return native.LookupHook(original, self._parts.for_native(general=looked_up, traced=all_traced))

    def hook_run(self, original: Hook) -> Hook:
        recording, threads, histories, schedule = self._recording, self._threads, self._histories, self._schedule

        def run(atomic: Any, /, *inputs: Any) -> Any:
            call = threads.top
            own_call = visit = None
            # While TensorFlow builds a gradient, it adds calls to that graph through this hook too.
            if recording.active and self._executing_eagerly():
                try:
                    if call is None or call.execute or call.tracing or not call.id or call.flags & NESTED:
                        call = own_call = self._begin_gradient(atomic)
                    if call is not None and (traced := call.traced) is not None:
                        history = histories.get(atomic._name) or self._prepare_first_run(call, traced, atomic)
                        if history is not None:
                            if traced.elements < 0 or traced.sizes_vary or not traced.exact:
                                traced.elements = _count_elements(inputs[: traced.inputs])
                            call.elements = traced.elements
                            if recording.watch_call is not None:
                                visit = recording.watch_call(traced.trace, call.id)
                            history.runs += 1
                            if call.start >= schedule.due or history.runs in history.early:
                                self._offer(call, history)
                            call.execute = clock()
                            call.history = history
                            traced.last_name, traced.last_history = atomic._name, history
                except Exception as fault:
                    recording.fail(fault)
            try:
                if visit is not None:
                    from ..stepping import interpreter

                    return interpreter.run(atomic, inputs, visit)
                outputs = original(atomic, *inputs)
                if recording.history.wanted and call is not None and not call.flags & NESTED:
                    self._parts.eager_ops.remember("PartitionedCall", call.site, inputs, outputs)
                return outputs
            except BaseException as error:
                if own_call is not None:
                    own_call.flags |= FAILED
                hide_frame(error)
                raise
            finally:
                if own_call is not None:
                    self._end(own_call, clock())

        return native.RunHook(original, self._parts.for_native(general=run))

    def _begin(self, owner: FunctionObject) -> OpenCall | None:
        threads = self._threads
        if self._recording.dormant:
            self._recording.wake()
        call = OpenCall()
        call.owner = owner
        parent = threads.top
        if parent is not None:
            call.parent = parent
            call.flags = parent.flags & SKIPPED | (NESTED if parent.flags & EAGER else 0)
        if not self._executing_eagerly():
            call.flags |= NESTED
        elif self._has_window and not self._admit(call):
            return None
        if not threads.track:  # A compilation may be reported on it before the call ends.
            threads.new_track()
        call.id = next(self._ids)
        call.site = self._innermost(sys._getframe(2))
        threads.top = call
        return call

    def _admit(self, call: OpenCall) -> bool:
        """Counts a call towards --skip-calls and --max-calls. False if it is past them."""
        if call.flags & NESTED or call.owner.role:
            return True
        options, number = self._recording.options, next(self._real_calls)
        if number <= options.skip_calls:
            call.flags |= SKIPPED
        elif options.max_calls and number > options.skip_calls + options.max_calls:
            self._recording.close_window()
            return False
        return True

    def _end(self, call: OpenCall, end: int) -> None:
        recording, threads, traced = self._recording, self._threads, call.traced
        compilations, trace = self._compilations, traced.trace.id if traced else call.failed_trace
        try:
            try:
                if self._devices.runs_ahead and not call.flags & NESTED:
                    end = self._await_work(call, trace, end)
                if compilations.made.value != compilations.taken and recording.active:
                    compilations.take()
            finally:
                threads.top = call.parent
            start = recording.clock()
            if call.first_run is not None:
                self._parts.run_graphs.finish(call.first_run)
                compilations.end_first_run(call, call.first_run.compilations)
            if recording.active:
                times = (call.id, call.start, call.execute or end, end, call.elements)
                ids = (call.owner.id, trace, call.key, call.site, threads.track)
                recording.write(CALL.pack(CALL_SIZE, CALLS, *times, *ids, call.flags))
                if end >= self._parts.pipelines.due and call.parent is None and not call.flags & OPS_TIMED:
                    self._parts.pipelines.poll()
            (recording.spent_since if call.first_run is None else recording.worked_since)(start)
            if call.flags & OPS_TIMED:
                self._schedule.end(call, end)
        except Exception as fault:
            recording.fail(fault)

    def _await_work(self, call: OpenCall, trace: int, end: int) -> int:
        """Only a sample of the calls waits for the device, since waiting keeps the script from running ahead."""
        if not (call.awaited or self._wants_results):
            call.flags |= LAUNCHED
            self._threads.launched = trace
            return end
        self._devices.synchronize()
        end = clock()
        if call.history is not None:
            call.history.last_ns = end - call.execute
        return end

    def _run_body(self, call: OpenCall, state: FunctionState) -> Any:
        """Does what TensorFlow does under `run_functions_eagerly`, with nothing but the body on the clock."""
        call.flags |= EAGER
        body, args, kwargs = call.function._python_function, call.args, call.kwargs
        outermost = not call.flags & NESTED
        try:
            if outermost:
                self._parts.devices.has_gpu()
                state.eager_history.runs += 1
                if clock() >= self._schedule.due or state.eager_history.runs in state.eager_history.early:
                    self._offer(call, state.eager_history)
        except Exception as fault:
            self._recording.fail(fault)
        unhooked = outermost and not call.flags & OPS_TIMED
        if unhooked:
            self._parts.eager_ops.suspend()
        call.start = call.execute = clock()
        try:
            return body(*args, **kwargs)
        except BaseException as error:
            call.flags |= FAILED
            hide_frame(error)
            raise
        finally:
            end = clock()
            if unhooked:
                self._parts.eager_ops.resume()
            self._end(call, end)

    def _begin_direct(self, concrete: Any) -> OpenCall | None:
        tracing, top = self._parts.tracing, self._threads.top
        if top is not None and top.owner.role == "saving":
            return None  # A signature's wrapper is being built around it: the script made no call.
        traced = tracing.traced.get(id(concrete))
        if traced is None:
            if not self._executing_eagerly():
                return None
            with self._adopting:  # Several threads may make the first call.
                traced = tracing.traced.get(id(concrete))
                if traced is None:
                    traced = tracing.adopt(concrete.graph.name, concrete.graph, concrete.function_type, "")
                    tracing.traced.attach(concrete, traced)
        call = self._begin_concrete(traced)
        if call is not None and _is_due(call, traced):
            self._notify_reuse(call, traced)
        return call

    def _begin_gradient(self, atomic: Any) -> OpenCall | None:
        """A backward function, which `tape.gradient` builds and runs with no tf.function around it."""
        if b"__backward_" not in atomic.name:
            return None
        traced = self._gradients.get(atomic.name)
        if traced is None:
            traced = self._gradients[atomic.name] = self._parts.tracing.adopt(
                atomic.name, atomic.graph, None, "gradient"
            )
        return self._begin_concrete(traced)

    def _begin_concrete(self, traced: Traced) -> OpenCall | None:
        call = self._begin(traced.trace.owner)
        if call is not None:
            call.flags |= DIRECT
            call.traced, call.start = traced, clock()
        return call

    def _prepare_first_run(self, call: OpenCall, traced: Traced, atomic: Any) -> RunHistory | None:
        if call.created_variables and b"initialize_variables" in atomic.name:
            return None
        self._parts.devices.has_gpu()
        before = self._recording.clock()
        history = self._histories[atomic.name] = RunHistory()
        call.first_run = self._parts.run_graphs.begin(atomic, traced, history)
        self._discount(call, before, is_long=True)
        return history

    def _offer(self, call: OpenCall, history: RunHistory) -> None:
        if call.flags & SKIPPED or not (history.runs in history.early or self._schedule.has_rested()):
            return
        if self._devices.runs_ahead:
            call.awaited = True
            call.start += self._devices.await_earlier_work(call)
        before = self._recording.clock()
        if self._schedule.begin(call, history, self._threads.track):
            call.flags |= OPS_TIMED
        self._discount(call, before)

    def _notify_reuse(self, call: OpenCall, traced: Traced) -> None:
        before = self._recording.clock()
        arguments = (call.args, call.kwargs)
        traced.trace.reuse_due_ns = self._recording.trace_reused(traced.trace, call.id, clock(), arguments)
        self._discount(call, before)

    def _remember_key(self, call: OpenCall, traced: Traced, function_type: Any, context: Any) -> None:
        before = self._recording.clock()
        declared = call.function._function_type
        arguments = bind_arguments(declared, call.args, call.kwargs)
        reader = KeyReader(self._recording.values, call.owner.keras_step)
        key = self._recording.key(reader.tree(function_type, context, declared, arguments))
        call.key = 0 if key == traced.key else key
        if len(traced.requests) < MAX_REMEMBERED_KEYS:
            traced.requests[function_type] = call.key
        self._discount(call, before)

    def _discount(self, call: OpenCall, before: int, is_long: bool = False) -> None:
        """Leaves our own work since `before` out of a cached call's time. One that traced must span its traces."""
        recording = self._recording
        if call.flags & MISS and call.traced:
            recording.worked_since(before, call.traced.trace.id)
        else:
            (recording.worked_since if is_long else recording.spent_since)(before)
            call.start += recording.clock() - before
