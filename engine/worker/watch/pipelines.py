"""tf.data pipelines as they were written, and each pass over one.

tf.data runs its functions with no call from Python, so the start of a pass stands for one.
"""

from __future__ import annotations

import _thread
import collections
import functools
import itertools
import sys
import time
import types
import weakref
import zlib

from ..observer import NEVER, Observer
from ..wrapping import Attached, hide_frame, wrap
from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..observer import Trace
    from ..recording import Recording
    from ..wrapping import Hook

# These give no dataset of their own.
NOT_STAGES = frozenset("apply as_numpy_iterator cardinality fingerprint get_single_element options reduce save".split())
MAX_STAGES = 64
MAX_REPORTED_PASSES = 6
SAMPLED_ELEMENTS = 256


class Stage:
    """One call of a method of Dataset."""

    def __init__(self, number: int, name: str, site: int, library: bool) -> None:
        self.fields: dict[str, Any] = {"object": number, "name": name, "site": site, "library": library}
        self.inputs: list[Stage] = []
        self.traces: dict[int, Trace] = {}  # The latest of each function.

    def with_inputs(self) -> list[tuple[Stage, int]]:
        """Itself first, and each with the position of the stage that reads it."""
        found = [(self, -1)]
        for position, (stage, _) in enumerate(found):
            found += [(each, position) for each in stage.inputs[: MAX_STAGES - len(found)]]
        return found


class _Building(_thread._local):
    stage: Stage | None = None


class Pipelines(Observer):
    def __init__(self, recording: Recording, on_reuse: Callable[[Trace], None]) -> None:
        self._recording = recording
        self._on_reuse = on_reuse
        self._stages = Attached()
        self._numbers = itertools.count(1)
        self._building = _Building()
        self._made: set[tuple[int, str]] = set()
        self._passes: collections.Counter[tuple] = collections.Counter()
        self._open: dict[weakref.ref, Callable[[], None]] = {}
        self._handles: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._seed: Any = None

    def datasets_defined(self, dataset_class: Any) -> None:
        self._dataset_class = dataset_class
        for name, member in list(vars(dataset_class).items()):
            if isinstance(member, (types.FunctionType, staticmethod)) and name[0] != "_" and name not in NOT_STAGES:
                wrap(dataset_class, name, functools.partial(self._hook_method, name))
        wrap(dataset_class, "__iter__", self._hook_iteration)

    def seed_changing(self, old: Any, new: Any) -> None:
        self._seed = new

    def _hook_method(self, name: str, original: Hook) -> Hook:
        def build(*args: Any, **kwargs: Any) -> Any:
            is_outermost = self._building.stage is None and self._recording.active
            if is_outermost:
                self._building.stage = stage = Stage(next(self._numbers), name, 0, False)
            try:
                dataset = original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if is_outermost:
                    self._building.stage = None
            if is_outermost:
                try:
                    self._built(stage, dataset, args, kwargs)
                except Exception as fault:
                    self._recording.fail(fault)
            return dataset

        return build

    def _built(self, stage: Stage, dataset: Any, args: tuple, kwargs: dict[str, Any]) -> None:
        sites, name = self._recording.sites, stage.fields["name"]
        site, is_users = sites.innermost(), sites.is_direct_call(sys._getframe(2))
        stage.fields.update(site=site, library=not is_users, **self._settings(name, dataset, args, kwargs))
        given = peek.leaves_of([*args[:3], *kwargs.values()]) if name != "from_tensor_slices" else ()
        stage.inputs = [self._stage_of(each) for each in given if issubclass(type(each), self._dataset_class)]
        if all(dataset is not each for each in args):
            self._stages.attach(dataset, stage)
            self._handles[id(_handle_of(dataset))] = dataset
        if is_users and (site, name) not in self._made:
            self._made.add((site, name))
            self._recording.observe("dataset_made", site=site, method=name)

    def _settings(self, name: str, dataset: Any, args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
        def argument(position: int, keyword: str) -> Any:
            return args[position] if position < len(args) else kwargs.get(keyword)

        if name == "shuffle":
            seed = argument(2, "seed")
            text = f"{self._seed} {seed}" if type(seed) is int else ""
            return {"reshuffles": argument(3, "reshuffle_each_iteration") is not False, "seed": text}
        if name == "list_files":
            return {"reshuffles": argument(1, "shuffle") is not False}
        if name in ("batch", "padded_batch", "ragged_batch") and type(argument(1, "batch_size")) is int:
            return {"count": argument(1, "batch_size")}
        if name == "cache" and self._recording.current_trace() is None:
            return {"count": int(dataset.cardinality())}
        return {"data": _digest(argument(0, "tensors"))} if name == "from_tensor_slices" else {}

    def _stage_of(self, dataset: Any) -> Stage:
        if id(dataset) not in self._stages:  # A class made it, such as TFRecordDataset.
            self._stages.attach(dataset, Stage(next(self._numbers), type(dataset).__name__, 0, True))
        return self._stages[id(dataset)]

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        if trace.owner.role == "dataset":
            if self._building.stage:
                self._building.stage.traces[trace.owner.function] = trace
        elif self._handles and error is None and trace.graph is not None and trace.parent is None:
            captured = (self._handles.get(id(tensor)) for tensor in trace.graph.external_captures)
            looped = [each for each in (*trace.arguments.values(), *captured) if id(each) in self._stages]
            trace.notes["datasets"] = list(map(weakref.ref, looped))

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any) -> int:
        """A graph that is given a dataset makes a pass over it in each call."""
        for reference in trace.notes.pop("datasets", ()):
            if (dataset := reference()) is not None:
                self._recording.observe("dataset_pass", trace.id, stages=self._describe(self._stages[id(dataset)]))
        return NEVER

    def _hook_iteration(self, original: Hook) -> Hook:
        def iterate(dataset: Any) -> Any:
            try:
                iterator = original(dataset)
            except BaseException as error:
                hide_frame(error)
                raise
            if self._recording.active and id(dataset) in self._stages and not self._recording.current_trace():
                try:
                    self._begin_pass(self._stages[id(dataset)], iterator)
                except Exception as fault:
                    self._recording.fail(fault)
            return iterator

        return iterate

    def _begin_pass(self, last: Stage, iterator: Any) -> None:
        recording, stages = self._recording, [stage for stage, _ in last.with_inputs()]
        for stage in stages:
            for trace in list(stage.traces.values()):
                self._on_reuse(trace)
        if all(stage.fields["library"] for stage in stages):
            return
        site = recording.sites.innermost()
        key = (site, *(stage.fields["site"] for stage in stages))
        self._passes[key] += 1
        if self._passes[key] > MAX_REPORTED_PASSES:
            return
        start_ns, gradients, described = time.monotonic_ns(), recording.eager_gradients, self._describe(last)
        is_users = recording.sites.is_direct_call(sys._getframe(2))

        def report() -> None:
            fields: dict[str, Any] = {
                "stages": described,
                "span_ns": time.monotonic_ns() - start_ns,
                "gradients_before": gradients,
            }
            fields["differentiated"] = is_users and recording.eager_gradients > gradients
            recording.observe("dataset_pass", site=site, **fields)

        self._open[weakref.ref(iterator, lambda dead: self._open.pop(dead, lambda: None)())] = report

    @staticmethod
    def _describe(last: Stage) -> list[dict[str, Any]]:
        return [
            {**stage.fields, "reader": reader, "traces": [trace.id for trace in stage.traces.values()]}
            for stage, reader in last.with_inputs()
        ]

    def forked(self, had_started: bool) -> None:
        self._open.clear()

    def script_ended(self, error: BaseException | None) -> None:
        while self._open:
            self._open.popitem()[1]()


def _handle_of(dataset: Any) -> Any:
    return vars(dataset).get("_variant_tensor_attr", vars(dataset).get("_handle"))


def _digest(data: Any) -> str:
    """Of a sample of some arrays, to tell a pipeline that is built again from one over other data."""
    parts = []
    for leaf in peek.leaves_of(data):
        if peek.sort_of(leaf) is not peek.ARRAY or leaf.dtype.hasobject:
            return ""
        parts.append(f"{leaf.shape}{zlib.crc32(leaf.flat[:: leaf.size // SAMPLED_ELEMENTS + 1].tobytes()):x}")
    return "".join(parts)
