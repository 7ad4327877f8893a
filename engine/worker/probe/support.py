"""Where the hooks go, and what is lost in a version of TensorFlow that lacks one."""

from __future__ import annotations

import inspect
from typing import Any

from .internals import find

OLDEST, NEWEST = (2, 14), (2, 21)
FUNCTIONS = "python.eager.polymorphic_function"

# For each hook: its module below `tensorflow`, its attribute (the first that exists), and what it records.
POINTS = {
    "constructor": (f"{FUNCTIONS}.polymorphic_function", "Function.__init__", "where functions were made"),
    "call": (f"{FUNCTIONS}.polymorphic_function", "Function.__call__", "calls"),
    "request": (
        f"{FUNCTIONS}.polymorphic_function",
        "Function._get_concrete_function_garbage_collected",
        "whose traces get_concrete_function makes",
    ),
    "lookup": ("core.function.polymorphism.function_cache", "FunctionCache.lookup", "which trace served a call"),
    "trace": (f"{FUNCTIONS}.tracing_compilation", "_create_concrete_function", "traces and graphs"),
    "concrete_call": (f"{FUNCTIONS}.concrete_function", "ConcreteFunction._call_impl", "calls of concrete functions"),
    "run": (f"{FUNCTIONS}.atomic_function", "AtomicFunction.call_flat AtomicFunction.__call__", "graph runs"),
    "node": ("python.framework.ops", "Graph._create_op_internal", "the source lines of nodes"),
    "conversion": ("python.autograph.impl.api", "_convert_actual", "lines in code that AutoGraph converted"),
    "filter": ("python.util.traceback_utils", "_process_traceback_frames", "which rule an error broke"),
    "node_error": (
        f"{FUNCTIONS}.atomic_function",
        "InterpolateRuntimeError.interpolate",
        "which node of a graph failed",
    ),
    "callback": ("python.ops.script_ops", "FuncRegistry.__call__", "where Python that a graph called failed"),
    "collection": ("python.eager.context", "enable_graph_collection", "graphs as they ran"),
    "profiler": ("python.profiler.profiler_v2", "_pywrap_profiler.ProfilerSession", "op times"),
    "marker": ("python.profiler.trace", "_pywrap_traceme.TraceMe", "op times"),
    "eager_op": ("python.pywrap_tfe", "TFE_Py_FastPathExecute", "eager ops and input waits"),
    "slow_eager_op": ("python.pywrap_tfe", "TFE_Py_Execute", "eager ops and input waits"),
}
# No finding rests on these.
OP_TIME_POINTS = {"collection", "profiler", "marker"}


def locate(point: str) -> tuple[Any, str] | None:
    """The class or module that has the hook's attribute, and the attribute's name."""
    module, paths, _ = POINTS[point]
    for path in paths.split():
        holder, _, name = path.rpartition(".")
        owner = find(module, holder)
        if name in getattr(owner, "__dict__", ()) and _takes_what_it_is_given(point, getattr(owner, name)):
            return owner, name
    return None


def _takes_what_it_is_given(point: str, function: Any) -> bool:
    """Most hooks pass on whatever they get. These spell their parameters out."""
    count = {"lookup": 3, "trace": 4, "filter": 1, "node_error": 4}.get(point)
    return count is None or len(inspect.signature(function).parameters) == count


def missing_hooks() -> list[str]:
    return [point for point in POINTS if locate(point) is None]


def describe_missing(version: str, points: list[str]) -> str:
    lost = "; ".join(dict.fromkeys(POINTS[point][2] for point in points))
    return f"TensorFlow {version} lacks hooks that tfscope uses. Not recorded: {lost}."


def describe_support(version: str) -> str:
    """What the user should know about the TensorFlow that has been imported. Empty if all is well."""
    if missing := missing_hooks():
        return describe_missing(version, missing)
    if not OLDEST <= tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) <= NEWEST:
        return f"tfscope has not been tried with TensorFlow {version}, but every hook that it uses is there."
    return ""
