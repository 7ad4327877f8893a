"""Finds each hook by attribute, attaches those that this TensorFlow has, and says what the others would have given."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from .calls import Calls
from .devices import Devices
from .eager_ops import EagerOps
from .functions import Functions
from .node_names import NodeNames
from .run_graphs import RunGraphs
from .sampler import Sampler
from .state import Places, Threads
from .tracing import Tracing
from .wrapping import find, hide_from_tensorflow, wrap

if TYPE_CHECKING:
    from ..recording import Recording

OLDEST, NEWEST = (2, 14), (2, 21)
PACKAGE = "python.eager.polymorphic_function"
SETTINGS = ("TF_ENABLE_ONEDNN_OPTS", "TF_XLA_FLAGS", "XLA_FLAGS", "TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS")


class Parts:
    def __init__(self, recording: Recording, tensorflow: Any, function_class: type) -> None:
        names = NodeNames()
        self.recording = recording
        self.threads = Threads(recording, {})
        self.places = Places(recording)
        self.devices = Devices(recording, tensorflow)
        self.functions = Functions(recording, function_class)
        self.tracing = Tracing(recording, self.threads, self.places, self.functions, names)
        self.run_graphs = RunGraphs(recording, names)
        self.sampler = Sampler(recording, names, self.devices)
        self.eager_ops = EagerOps(recording, self.threads, self.places, self.sampler)

    def stop(self) -> None:
        self.eager_ops.suspend()
        self.sampler.stop()
        self.eager_ops.report()


def attach(recording: Recording, tensorflow: Any) -> None:
    version = str(getattr(tensorflow, "__version__", "unknown"))
    environment = {name: os.environ[name] for name in SETTINGS if name in os.environ}
    for name, module in (("NumPy", "numpy"), ("Keras", "keras")):
        if module in sys.modules and "__version__" in vars(sys.modules[module]):
            environment[name] = sys.modules[module].__version__
    recording.emit("hello", version=version, environment=environment)

    missing = _attach_hooks(recording, tensorflow)
    if missing:
        recording.notice(f"TensorFlow {version} lacks hooks that tfscope uses. Not recorded: {'; '.join(missing)}.")
    elif not is_supported(version):
        recording.notice(f"tfscope has not been tried with TensorFlow {version}, but found every hook that it uses.")
    if recording.options.eager:
        tensorflow.config.run_functions_eagerly(True)
    recording.notify("tensorflow_imported", tensorflow)


def is_supported(version: str) -> bool:
    numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    return OLDEST <= numbers <= NEWEST


def _attach_hooks(recording: Recording, tensorflow: Any) -> list[str]:
    """Returns what cannot be recorded."""
    function = find(f"{PACKAGE}.polymorphic_function", "Function")
    if function is None or find("python.eager.context", "executing_eagerly") is None:
        return ["functions, calls, traces and ops"]
    hide_from_tensorflow()
    parts = Parts(recording, tensorflow, function)
    recording.on_stop = parts.stop
    calls, tracing = Calls(parts), parts.tracing
    atomic = find(f"{PACKAGE}.atomic_function", "AtomicFunction")
    concrete = find(f"{PACKAGE}.concrete_function", "ConcreteFunction")
    cache = find("core.function.polymorphism.function_cache", "FunctionCache")
    found = {
        "where functions were made": wrap(function, "__init__", parts.functions.hook_constructor),
        "calls": wrap(function, "__call__", calls.hook_call),
        "which trace served each call": wrap(cache, "lookup", calls.hook_lookup),
        "traces and graphs": wrap(
            find(f"{PACKAGE}.tracing_compilation"), "_create_concrete_function", tracing.hook_trace
        ),
        "whose traces get_concrete_function makes": wrap(
            function, "_get_concrete_function_garbage_collected", tracing.hook_request
        ),
        "calls of concrete functions": wrap(concrete, "_call_impl", calls.hook_concrete_call),
        # Called `__call__` in TensorFlow 2.14.
        "graph runs": wrap(atomic, "call_flat" if hasattr(atomic, "call_flat") else "__call__", calls.hook_run),
        "the source lines of nodes": wrap(
            find("python.framework.ops", "Graph"), "_create_op_internal", tracing.hook_node
        ),
        "lines inside converted code": wrap(
            find("python.autograph.impl.api"), "_convert_actual", tracing.hook_conversion
        ),
        "graphs as they ran": parts.run_graphs.available,
        "op times": parts.sampler.available,
        "eager ops and input waits": parts.eager_ops.available,
    }
    return [what for what, attached in found.items() if not attached]
