"""More samples of a function that the script called only a few times, apart from calls that compiled.

Its first call is repeated after the script has ended, in both modes by turns, with its variables put back each time.
"""

from __future__ import annotations

import collections
import contextlib
import io
import os
import sys
import time
from typing import TYPE_CHECKING, Any

from ..observer import FunctionObject, Observer, Trace

if TYPE_CHECKING:
    from ..recording import Recording

# With more calls than this, enough are left once those for warm-up and op timing are taken out.
FEW_CALLS = 12
MIN_ROUNDS, MAX_ROUNDS = 5, 40
BUDGET_NS = 1_000_000_000
MAX_CALL_NS = 4_000_000_000

# Ops whose effect is not in a variable, by the start of their type, and what each does.
UNRESTORABLE = {
    "it draws random numbers": ("Random", "TruncatedNormal", "Multinomial", "ParameterizedTruncatedNormal"),
    "it takes elements from an iterator": ("Iterator", "MultiDeviceIterator"),
    "it calls back into Python": ("PyFunc", "EagerPyFunc"),
    "it prints or writes files": ("Print", "Write", "Save", "MergeV2Checkpoints", "FlushSummaryWriter"),
    "it changes a table or a queue": ("LookupTableInsert", "LookupTableRemove", "LookupTableImport", "Queue"),
    "it talks to other workers": ("Collective", "Send", "Recv"),
}
OUTSIDE_EVENTS = ("socket.", "subprocess.", "os.system", "os.remove", "os.rename", "os.mkdir", "shutil.")


class ReachesOutside(BaseException):
    """Not an Exception, which the body might catch."""


class Candidate:
    """A function that has had few calls so far, with what it takes to repeat the first one."""

    def __init__(self) -> None:
        self.calls = 0
        self.compiling_calls = 0
        self.refused = ""
        self.bodies: dict[int, Any] = {}  # By function object.
        self.variables: dict[int, Any] = {}
        # From before the first call, where that is known: a solver that has converged has nothing left to do.
        self.state: list[tuple[Any, Any]] = []
        self.call: tuple[Any, Any, Any, Any] | None = None


class Replayer(Observer):
    wants_results = True

    def __init__(self, recording: Recording, eagerly_too: bool) -> None:
        self._eagerly_too = eagerly_too
        self._compiling_calls: set[int] = set()
        self._recording = recording
        self._tensorflow: Any = None
        self._candidates: dict[int, Candidate | None] = collections.defaultdict(Candidate)
        self._guarding = False
        self._hooked = False

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tensorflow = tensorflow

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        candidate = self._candidates[trace.owner.function]
        if candidate is None or candidate.call or error is not None or trace.parent or trace.owner.role:
            return
        if trace.graph is None or trace.body is None:
            candidate.refused = "the backend does not show its graph"
            return
        candidate.bodies[trace.owner.id] = trace.body
        candidate.refused = candidate.refused or unrestorable_effect(trace.graph)
        candidate.variables.update((id(variable), variable) for variable in trace.graph.variables)
        if not candidate.refused:
            with contextlib.suppress(Exception):  # Variables made by this very trace have no value yet.
                candidate.state = self._snapshot(candidate)

    def call_compiled(self, call: int) -> None:
        self._compiling_calls.add(call)

    def call_returned(self, owner: FunctionObject, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        candidate = self._candidates[owner.function]
        if candidate is None:
            return False
        candidate.calls += 1
        candidate.compiling_calls += call in self._compiling_calls
        if candidate.calls - candidate.compiling_calls > FEW_CALLS:
            self._candidates[owner.function] = None
            return False
        function = owner.callable() if owner.callable else None
        if candidate.call or candidate.refused or function is None or owner.id not in candidate.bodies:
            return True
        try:
            for leaf in self._tensorflow.nest.flatten((args, kwargs)):
                if isinstance(leaf, self._tensorflow.Variable):
                    candidate.variables[id(leaf)] = leaf
            known = {id(variable) for variable, _ in candidate.state}
            candidate.state += [pair for pair in self._snapshot(candidate) if id(pair[0]) not in known]
            candidate.call = (function, candidate.bodies[owner.id], args, kwargs)
        except Exception:
            candidate.refused = "its variables cannot be read"
        return True

    def recording_stopped(self) -> None:
        for function, candidate in list(self._candidates.items()):
            if candidate is None or not candidate.calls:
                continue
            start = time.monotonic_ns()
            data = self._replay(candidate)
            now = time.monotonic_ns()
            data.update(function=function, spent_ns=now - start)
            self._recording.emit("observation", kind="replay", trace=0, call=0, site=0, time_ns=now, data=data)
        self._candidates.clear()

    def _replay(self, candidate: Candidate) -> dict[str, Any]:
        if self._recording.options.keep_running and self._recording.options.max_calls:
            return {"refused": "the script may still be running"}
        if candidate.refused or candidate.call is None:
            return {"refused": candidate.refused or "it cannot be called again"}
        if not self._hooked:
            # Only now: a hook cannot be removed, and would slow every `id()` of the calls that the script made.
            sys.addaudithook(self._audit)
            self._hooked = True
        final = self._snapshot(candidate)
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                return self._time_both(candidate)
        except ReachesOutside:
            return {"refused": "its Python code writes files or reaches other processes"}
        except (Exception, SystemExit) as error:
            return {"refused": f"repeating the call raised {type(error).__name__}"}
        finally:
            restore(final)

    def _time_both(self, candidate: Candidate) -> dict[str, Any]:
        assert candidate.call is not None
        function, body, args, kwargs = candidate.call
        graph: list[int] = []
        eager: list[int] = []
        turns = [(graph, function), (eager, body)] if self._eagerly_too else [(graph, function)]
        start = time.monotonic_ns()
        while len(graph) <= MIN_ROUNDS or (len(graph) <= MAX_ROUNDS and time.monotonic_ns() - start < BUDGET_NS):
            for times, callee in turns:
                restore(candidate.state)
                times.append(self._time(callee, args, kwargs, eagerly=times is eager))
            if graph[0] + sum(eager[:1]) > MAX_CALL_NS:
                return {"refused": "one call takes too long"}
        return {"graph_ns": graph[1:], "eager_ns": eager[1:]}

    def _time(self, callee: Any, args: Any, kwargs: Any, eagerly: bool) -> int:
        config = self._tensorflow.config
        on_gpu = self._recording.options.device != "cpu" and config.list_logical_devices("GPU")
        synchronize = self._tensorflow.test.experimental.sync_devices if on_gpu else lambda: None
        before = config.functions_run_eagerly()
        config.run_functions_eagerly(eagerly)
        self._guarding = eagerly
        try:
            synchronize()
            start = time.monotonic_ns()
            callee(*args, **kwargs)
            synchronize()
            return time.monotonic_ns() - start
        finally:
            self._guarding = False
            config.run_functions_eagerly(before)

    def _snapshot(self, candidate: Candidate) -> list[tuple[Any, Any]]:
        with self._tensorflow.init_scope():
            return [(variable, variable.numpy()) for variable in candidate.variables.values()]

    def _audit(self, event: str, arguments: tuple) -> None:
        """Stops a replayed body before it writes a file or reaches another process."""
        if not self._guarding or not (event == "open" or event.startswith(OUTSIDE_EVENTS)):
            return
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        frame: Any = sys._getframe(1)
        while frame is not None and "importlib" not in frame.f_code.co_filename:  # Which writes bytecode files.
            if self._recording.sites.locate(frame):
                raise ReachesOutside
            frame = frame.f_back


def restore(state: list[tuple[Any, Any]]) -> None:
    for variable, value in state:
        variable.assign(value)


def unrestorable_effect(graph: Any) -> str:
    """Why running the graph again is not the same as running it the first time, or an empty string."""
    definition = graph.as_graph_def()
    types = {node.op for node in definition.node}
    types.update(node.op for function in definition.library.function for node in function.node_def)
    for reason, prefixes in UNRESTORABLE.items():
        if any(name.startswith(prefixes) for name in types):
            return reason
    return ""
