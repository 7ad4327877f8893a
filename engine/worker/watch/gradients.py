"""Hears of each request for gradients, and reports what never got one."""

from __future__ import annotations

import ast
import collections
import itertools
import sys

from ..observer import Observer
from ..wrapping import Attached, hide_frame, wrap
from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording
    from ..wrapping import Hook

# The eager ops under a tape are kept for this many of the tapes that each line opens.
KEPT_TAPES = 2
MAX_EXPLAINED = 4
KERAS_REQUESTS = ("train_step", "compute_gradients", "_compute_gradients", "_get_gradients")


class Taped:
    """When a tape was recording, as positions among a graph's nodes or the eager ops that were kept."""

    def __init__(self, site: int) -> None:
        self.site = site
        self.spans: list[list[int]] = []
        self.paused = False


class Gradients(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._tapes = Attached()
        self._opened: collections.Counter[int] = collections.Counter()
        # A variable goes by its id, and a tensor by the request's line and its position there.
        self._served: set[Any] = set()
        self._numbers = itertools.count(1)
        self._judged: set[Any] = set()
        self._missing: dict[Any, int] = {}

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._flatten = tensorflow.nest.flatten
        wrap(tensorflow.GradientTape, "__enter__", self._hook_enter)
        wrap(tensorflow.GradientTape, "__exit__", self._hook_exit)
        wrap(tensorflow.GradientTape, "stop_recording", self._hook_pause)
        wrap(tensorflow.GradientTape, "gradient", self._hook_request)
        if "gradients" in vars(tensorflow):
            wrap(tensorflow, "gradients", self._hook_graph_request)

    def _position(self) -> int:
        graph = self._recording.current_graph()
        return self._recording.history.count() if graph is None else graph.num_operations()

    def _hook_enter(self, original: Hook) -> Hook:
        recording = self._recording

        def enter(tape: Any) -> Any:
            try:
                entered = original(tape)
            except BaseException as error:
                hide_frame(error)
                raise
            if recording.active:
                site = recording.sites.innermost(sys._getframe(1))
                self._opened[site] += 1
                if self._opened[site] <= KEPT_TAPES or recording.current_trace():
                    if id(tape) not in self._tapes:
                        self._tapes.attach(tape, Taped(site))
                    self._tapes[id(tape)].spans.append([self._position(), sys.maxsize])
                    recording.history.keep_all(1)
            return entered

        return enter

    def _hook_exit(self, original: Hook) -> Hook:
        def leave(tape: Any, *error: Any) -> Any:
            taped = self._tapes.get(id(tape))
            if taped and taped.spans[-1][1] == sys.maxsize:
                taped.spans[-1][1] = self._position()
                self._recording.history.keep_all(-1)
            return original(tape, *error)

        return leave

    def _hook_pause(self, original: Hook) -> Hook:
        def pause(tape: Any) -> Any:
            if id(tape) in self._tapes:
                self._tapes[id(tape)].paused = True
            return original(tape)

        return pause

    def _hook_request(self, original: Hook) -> Hook:
        def gradient(tape: Any, target: Any, sources: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                result = original(tape, target, sources, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            self._requested(self._tapes.get(id(tape)), target, sources, result)
            return result

        return gradient

    def _hook_graph_request(self, original: Hook) -> Hook:
        def gradients(ys: Any, xs: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                result = original(ys, xs, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            whole = Taped(0)
            whole.spans, whole.paused = [[0, sys.maxsize]], kwargs.get("stop_gradients") is not None
            self._requested(whole, ys, xs, result)
            return result

        return gradients

    def _requested(self, taped: Taped | None, target: Any, sources: Any, result: Any) -> None:
        recording = self._recording
        if not recording.active:
            return
        try:
            trace = recording.current_trace()
            if trace:
                trace.notes["differentiates"] = True
            else:
                recording.eager_gradients += 1
                if recording.eager_gradients == 1:
                    recording.observe("differentiated")
            if taped or self._missing:
                pairs = list(zip(self._flatten(sources), self._flatten(result)))
                self._judge(taped, target, pairs, sys._getframe(2))
        except Exception as fault:
            recording.fail(fault)

    def _judge(self, taped: Taped | None, target: Any, pairs: list[tuple[Any, Any]], frame: FrameType) -> None:
        sites = self._recording.sites
        site, missing = sites.innermost(frame), {}
        for position, (source, gradient) in enumerate(pairs):
            is_variable = peek.sort_of(source) is peek.VARIABLE
            key = id(getattr(source, "_value", source)) if is_variable else (site, position)
            if gradient is not None:
                self._served.add(key)
                if key in self._missing:
                    self._recording.observe("gradient_found", number=self._missing.pop(key))
            elif key not in self._served and key not in self._judged and (not is_variable or source.trainable):
                missing[key] = source
        is_keras = "keras/" in frame.f_code.co_filename and frame.f_code.co_name in KERAS_REQUESTS
        if not (missing and taped and not taped.paused and (is_keras or sites.is_direct_call(frame))):
            return
        from .dataflow import Dataflow

        self._judged.update(missing)
        flow = Dataflow(self._recording, self._flatten(target), taped.spans)
        trace = self._recording.current_trace()
        cut: dict[str, Any] = {}
        shared: dict[str, Any] = {"trace": trace.id if trace else 0, "site": site, "tape": taped.site}
        shared["expected"] = not is_keras and self._tests_for_none(frame)
        for count, (key, source) in enumerate(each for each in missing.items() if not flow.is_stopped(each[1])):
            cut = flow.cut_of(source) if count < MAX_EXPLAINED else cut
            number = self._missing[key] = next(self._numbers)
            name = self._name_of(source, frame)
            self._recording.observe("no_gradient", number=number, name=name, variable=type(key) is int, **shared, **cut)

    def _user_frame(self, frame: Any) -> Any:
        while frame is not None and not self._recording.sites.locate(frame):
            frame = frame.f_back
        return frame

    def _tests_for_none(self, frame: FrameType) -> bool:
        """Whether the code around the request, from there on, compares anything with None."""
        for statement in self._recording.follower.statements_at(self._user_frame(frame))[-1:]:
            around = statement.function_named(statement.scope.name) or statement.parent
            tree = around.node if around else self._recording.sites.outline(statement.file).tree
            tests = (node for node in ast.walk(tree) if isinstance(node, ast.Compare) and node.lineno >= statement.line)
            return any(getattr(test.comparators[0], "value", 0) is None for test in tests)
        return False

    def _name_of(self, source: Any, frame: FrameType) -> str:
        user = self._user_frame(frame)
        # A loop's variable, or AutoGraph's, would say nothing.
        for names in (user.f_globals, user.f_locals) if user else ():
            for name, value in list(names.items()):
                if value is source and not name.startswith(("_", "retval_")):
                    return name
        holder = user.f_locals.get("self") if user else None
        for name, value in getattr(holder, "__dict__", {}).items():
            if value is source:
                return f"self.{name}"
        if peek.sort_of(source) is peek.VARIABLE:
            return str(getattr(source, "path", None) or source.name).removesuffix(":0")
        return ""

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        if trace.notes.get("differentiates"):
            self._recording.observe("differentiated", trace.id)
            if trace.parent:
                trace.parent.notes["differentiates"] = True
