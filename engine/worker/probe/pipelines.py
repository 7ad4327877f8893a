"""Reads tf.data's own counters for each pipeline that Python iterates over, which needs no profiler.

They vanish with a pass, stage by stage, so they are read as it goes.
"""

from __future__ import annotations

import _thread
import importlib
import time
import weakref
from typing import TYPE_CHECKING, Any

from ..observer import NEVER, Observer
from ..wrapping import hide_frame, wrap
from .internals import find
from .stage_figures import Figures, measure
from .stages import Stages, Written, stages_of

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook

SHARE = 0.01
MAX_PIPELINES = 64
MAX_PASSES = 8


class Pipeline:
    """All passes over datasets that were written alike, and iterated at one line."""

    def __init__(self, site: int, stages: list[dict[str, Any]]) -> None:
        self.site = site
        self.stages = [dict(stage, self_ns=0, elements=0, buffered=0, readings=0) for stage in stages]
        self.readers: set[int] = set()
        self.wait_ns = 0
        self.waits = 0
        self.passes = 0


class Pass:
    def __init__(self, iterator: Any, written: Written, pipeline: Pipeline) -> None:
        self.iterator = weakref.ref(iterator)
        self.written = written
        self.pipeline = pipeline
        self._stages = stages_of(written)
        self._counted = [Figures() for _ in self._stages]

    def add(self, model: Any) -> None:
        found = measure(self.written, model)
        for stage, row, counted in zip(self._stages, self.pipeline.stages, self._counted):
            if figures := found.get(id(stage)):
                for field in ("self_ns", "elements"):
                    gain = max(0, getattr(figures, field) - getattr(counted, field))
                    row[field] += gain
                    setattr(counted, field, getattr(counted, field) + gain)
                row["buffered"] += figures.buffered
                row["readings"] += 1
                row.update(fused=figures.fused, parallelism=figures.parallelism, capacity=figures.capacity)


class Pipelines(Observer):
    __slots__ = ("due", "polling")

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._stages = Stages(recording)
        self._pipelines: dict[tuple, Pipeline] = {}
        # By the id of an iterator's resource.
        self._passes: dict[int, Pass] = {}
        self._lock = _thread.allocate_lock()
        self._eagerly = find("python.eager.context", "executing_eagerly")
        self._fetch_model = find("python.ops.gen_experimental_dataset_ops", "iterator_get_model_proto")
        # From this time on, `poll` is to be called.
        self.due = NEVER
        # Its own op is not the script's.
        self.polling = False

    def tensorflow_imported(self, tensorflow: Any) -> None:
        iterator_class = find("python.data.ops.iterator_ops", "OwnedIterator")
        if hasattr(iterator_class, "_create_iterator"):
            wrap(find("python.data.ops.dataset_ops", "DatasetV2"), "__init__", self._stages.hook_construction)
            wrap(iterator_class, "_create_iterator", self._hook_iterator)

    def _hook_iterator(self, original: Hook) -> Hook:
        def create(iterator: Any, dataset: Any) -> None:
            try:
                original(iterator, dataset)
            except BaseException as error:
                hide_frame(error)
                raise
            if self._recording.active and self._eagerly():
                try:
                    self._begin_pass(iterator, dataset)
                except Exception as fault:
                    self._recording.fail(fault)

        return create

    def _begin_pass(self, iterator: Any, dataset: Any) -> None:
        written, site = self._stages.read(dataset), self._recording.sites.innermost()
        stages = stages_of(written)
        key = (site, *((stage["name"], stage["site"], stage.get("function")) for stage in stages))
        if key not in self._pipelines and len(self._pipelines) >= MAX_PIPELINES:
            return
        pipeline = self._pipelines.setdefault(key, Pipeline(site, stages))
        pipeline.passes += 1
        live = [(resource, each) for resource, each in list(self._passes.items()) if each.iterator() is not None]
        self._passes = dict(live[-MAX_PASSES:]) | {id(iterator._iterator_resource): Pass(iterator, written, pipeline)}
        if self._fetch_model and self.due == NEVER:
            self.due = 0

    def waited(self, resource: Any, site: int, ns: int) -> None:
        if current := self._passes.get(id(resource)):
            current.pipeline.readers.add(site)
            current.pipeline.wait_ns += ns
            current.pipeline.waits += 1

    def poll(self) -> None:
        if not self._eagerly() or not self._lock.acquire(blocking=False):
            return
        try:
            self.polling = True
            model_class = importlib.import_module("tensorflow.core.framework.model_pb2").ModelProto
            start = time.thread_time_ns()
            live = [each for each in list(self._passes.values()) if self._read(each, model_class)]
            self.due = time.monotonic_ns() + int((time.thread_time_ns() - start) / SHARE) if live else NEVER
        finally:
            self.polling = False
            self._lock.release()

    def _read(self, current: Pass, model_class: Any) -> bool:
        iterator = current.iterator()
        if iterator is None:
            return False
        try:
            with self._recording.own_ops():
                model = model_class.FromString(self._fetch_model(iterator._iterator_resource).numpy())
        except find("python.framework.errors_impl", "OpError"):
            return True  # There is no model before the first element, nor ever with autotuning off.
        if model.output in model.nodes:
            current.add(model)
        return True

    def script_ended(self, error: BaseException | None) -> None:
        for each in self._pipelines.values():
            fields: dict[str, Any] = {
                "readers": sorted(each.readers),
                "wait_ns": each.wait_ns,
                "waits": each.waits,
                "passes": each.passes,
            }
            self._recording.observe("pipeline", site=each.site, stages=each.stages, **fields)
