"""A tf.data pipeline as it was written: each stage with its line, and the function or loader behind it."""

from __future__ import annotations

import inspect
import sys
from typing import TYPE_CHECKING, Any

from ..recording import identify
from ..wrapping import Attached
from .internals import find

if TYPE_CHECKING:
    from types import FrameType

    from ..recording import Recording
    from ..wrapping import Hook

Stage = dict[str, Any]  # The fields of a `pipeline` fact's stage.
PYTHON_OPS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
IDLE_OPS = {"Placeholder", "Identity", "NoOp"}
MAX_DATASETS = 200
PASSED_THROUGH = ("/tensorflow/python/", "/tfscope_worker/")


class Written:
    """One dataset object. Several can make up a stage, as they do for `from_generator`."""

    def __init__(self, kind: str, stage: Stage, is_idle: bool) -> None:
        self.kind = kind
        self.stage = stage
        self.is_idle = is_idle  # It hands its elements on as they are, so TensorFlow leaves it out.
        self.inputs: list[Written] = []


class Stages:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._made = Attached()

    def hook_construction(self, original: Hook) -> Hook:
        def construct(dataset: Any, /, *args: Any, **kwargs: Any) -> None:
            original(dataset, *args, **kwargs)
            if self._recording.active:
                try:
                    self._made.attach(dataset, self._describe_call(sys._getframe(1)))
                except Exception as fault:
                    self._recording.fail(fault)

        return construct

    def _describe_call(self, frame: FrameType) -> Stage:
        method = outer = frame
        while outer.f_back and any(part in outer.f_code.co_filename for part in PASSED_THROUGH):
            if "/tensorflow/python/data/" in outer.f_code.co_filename:
                method = outer
            outer = outer.f_back
        name, arguments = method.f_code.co_name, method.f_locals
        stage: Stage = {
            "name": type(arguments.get("self")).__name__.removesuffix("V2") if name == "__init__" else name,
            "site": self._recording.sites.innermost(outer),
            "library": not self._recording.sites.locate(outer),
            "parallel": arguments.get("num_parallel_calls") is not None,
        }
        if name == "from_generator":
            stage |= self._describe_loader(arguments.get("generator"), outer)
        return stage

    def _describe_loader(self, generator: Any, frame: FrameType | None) -> Stage:
        """Keras wraps what it is given in a generator of its own."""
        while frame is not None and "keras/" in frame.f_code.co_filename:
            variables = frame.f_locals
            fields = getattr(variables.get("self"), "__dict__", {})
            given = variables.get("x", variables.get("kwargs", {}).get("x"))
            if "py_dataset" in fields or "_keras_sequence" in fields:
                loader: Any = fields.get("py_dataset", fields.get("_keras_sequence"))
                workers = variables.get("workers", getattr(loader, "_workers", 1))
                kind = "py_dataset" if "py_dataset" in fields else "sequence"
                return self._function(type(loader).__getitem__, qualified=True) | {"loader": kind, "workers": workers}
            if inspect.isgenerator(given):
                code = given.gi_code
                site = self._site_of(code)
                return {"function": code.co_name, "function_site": site, "loader": "keras_generator"}
            frame = frame.f_back
        return self._function(generator) | {"loader": "generator"}

    def _site_of(self, code: Any) -> int:
        sites = self._recording.sites
        if code is None or not sites.is_user_file(code.co_filename):
            return 0
        return sites.intern(code.co_filename, code.co_firstlineno, code.co_name)

    def _function(self, function: Any, qualified: bool = False) -> Stage:
        code, name, qualified_name = identify(function)
        name = qualified_name.rpartition("<locals>.")[2] if qualified else name.strip("<>")
        return {"function": name, "function_site": self._site_of(code)}

    def read(self, dataset: Any, budget: list[int] | None = None) -> Written:
        budget = budget or [MAX_DATASETS]
        budget[0] -= 1
        kind = type(dataset).__name__
        stage = dict(self._made.get(id(dataset)) or {"name": kind.strip("_"), "site": 0, "library": True})
        wrapper = next((each for each in vars(dataset).values() if _is_function_wrapper(each)), None)
        operations = wrapper.function.graph.get_operations() if wrapper and wrapper._function else []
        if wrapper and "loader" not in stage and stage["name"].islower():
            stage |= self._function(wrapper._func) | self._python_call(operations)
        is_idle = "Map" in kind and "Flat" not in kind and {each.type for each in operations} <= IDLE_OPS
        written = Written(kind, stage, is_idle)
        written.inputs = [self.read(each, budget) for each in dataset._inputs() if budget[0] > 0]
        for source in written.inputs:
            same_call = all(source.stage[field] == stage[field] for field in ("name", "site"))
            if same_call and source.kind != kind and len(written.inputs) == 1 and not _is_repeatable(stage):
                written.stage = source.stage
        return written

    def _python_call(self, operations: list[Any]) -> Stage:
        for operation in operations:
            if operation.type in PYTHON_OPS:
                registry = find("python.ops.script_ops", "_py_funcs._funcs") or {}
                called = registry.get(operation.get_attr("token").decode())
                python = self._function(getattr(called, "_func", called)) if called else {}
                return {"python": python.get("function", operation.type), "python_site": python.get("function_site", 0)}
        return {}


def _is_function_wrapper(value: Any) -> bool:
    return type(value).__name__ == "StructuredFunctionWrapper"


def _is_repeatable(stage: Stage) -> bool:
    """A line can call these twice, and get datasets of two classes."""
    return stage["name"] in ("map", "batch", "interleave")


def stages_of(written: Written) -> list[Stage]:
    """The source first."""
    found = {id(stage): stage for source in written.inputs for stage in stages_of(source)}
    if written.stage["name"] != "with_options":
        found[id(written.stage)] = written.stage
    return list(found.values())
