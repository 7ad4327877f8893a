"""Puts the probe together, and attaches those of its hooks that this TensorFlow has a place for."""

from __future__ import annotations

import functools
import os
import sys
import types
from typing import TYPE_CHECKING, Any

from ..errors import WORKER_FOLDER
from ..observer import FunctionObject, Observer, Trace
from ..wrapping import wrap
from .allocators import Allocators
from .calls import Calls
from .compilations import Compilations
from .devices import Devices
from .eager_ops import EagerOps
from .failed_nodes import FailedNodes
from .functions import Functions
from .internals import hide_from_tensorflow
from .keras_hooks import KerasHooks
from .layers import Layers
from .node_names import NodeNames
from .node_tags import NodeTags
from .pipelines import Pipelines
from .profile_schedule import ProfileSchedule
from .raisers import hook_filter
from .run_graphs import RunGraphs
from .state import FunctionState, RunHistory, Threads, Traced, UserFrames
from .support import OP_TIME_POINTS, describe_missing, describe_support, locate, missing_hooks
from .trace_work import TraceWork
from .tracing import Tracing
from .tracing_context import TracingContext
from .xla_programs import XlaPrograms

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook

SETTINGS = ("TF_ENABLE_ONEDNN_OPTS", "TF_XLA_FLAGS", "XLA_FLAGS", "TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS")


class Parts(Observer):
    def __init__(self, recording: Recording, tensorflow: Any, function_class: type) -> None:
        names, programs = NodeNames(), XlaPrograms()
        self.recording = recording
        self.threads = Threads(recording, {}, {})
        self.user_frames = UserFrames(recording)
        self.devices = Devices(recording, tensorflow, self.threads)
        self.functions = Functions(recording, function_class)
        self.layers = Layers(recording)
        self.pipelines = Pipelines(recording)
        tags = NodeTags(recording, self.layers)
        self.tracing = Tracing(recording, self.threads, self.user_frames, self.functions, names, programs, tags)
        self.run_graphs = RunGraphs(recording, names, programs)
        self.compilations = Compilations(recording, self.threads, programs)
        self.schedule = ProfileSchedule(recording, names, self.devices, self.threads)
        self.eager_ops = EagerOps(self)

    def for_native(self, **more: Any) -> Any:
        """What a native hook is made from."""
        classes = {each.__name__: each for each in (FunctionObject, FunctionState, RunHistory, Trace, Traced)}
        shared = {"frames": self.user_frames.native, "op_history": self.recording.history}
        return types.SimpleNamespace(**vars(self), **classes, **shared, **more)

    def flush(self) -> None:
        self.eager_ops.report()

    def forking(self) -> None:
        self.schedule.stand_aside()

    def forked(self, had_started: bool) -> None:
        self.compilations.forked()
        self.eager_ops.forked()
        self.schedule.forked(may_time_ops=not had_started)

    def stop(self) -> None:
        self.compilations.stop()
        self.eager_ops.suspend()
        self.schedule.stop()
        if self.compilations.taken:
            self.schedule.report_programs()
        self.eager_ops.report()
        # TensorFlow's modules hold our hooks. If those held the script's objects, they would outlive the modules.
        self.tracing.traced.clear()
        self.recording.error = None


def attach(recording: Recording, tensorflow: Any) -> None:
    version = str(getattr(tensorflow, "__version__", "unknown"))
    environment = {name: os.environ[name] for name in SETTINGS if name in os.environ}
    environment["NumPy"] = sys.modules["numpy"].__version__
    recording.emit("hello", version=version, environment=environment)

    if missing := missing_hooks():
        what = "op_times" if OP_TIME_POINTS.issuperset(missing) else "hooks"
        recording.not_seen(what, describe_missing(version, missing))
    elif note := describe_support(version):
        recording.notice(note)
    if located := locate("call"):
        _attach_hooks(Parts(recording, tensorflow, located[0]))
    if recording.options.eager:
        tensorflow.config.run_functions_eagerly(True)
    recording.notify("tensorflow_imported", tensorflow)
    recording.notify("datasets_defined", tensorflow.data.Dataset)


def attach_to_keras(recording: Recording, package: str) -> None:
    """Keras has a filter of tracebacks like TensorFlow's."""
    module = sys.modules.get(f"{package}.src.utils.traceback_utils")
    if hasattr(module, "_process_traceback_frames"):
        wrap(module, "_process_traceback_frames", functools.partial(hook_filter, recording))
    recording.notify("keras_imported", package)


def _attach_hooks(parts: Parts) -> None:
    hide_from_tensorflow(os.path.join(WORKER_FOLDER, "tfscope_worker", "entry", "start_worker.py"))
    parts.recording.on_stop = parts.stop
    parts.recording.read_allocators = Allocators().read
    keras = KerasHooks(parts.recording, parts.layers, parts.functions)
    parts.recording.observers += [parts, parts.layers, parts.pipelines, keras, TraceWork(parts.recording)]
    TracingContext(parts.recording).attach()
    calls, tracing = Calls(parts), parts.tracing
    failed_nodes = FailedNodes(parts.recording, tracing.pipeline_sites)
    parts.recording.evidence.mark = failed_nodes.mark
    hooks: dict[str, Hook] = {
        "constructor": parts.functions.hook_constructor,
        "call": calls.hook_call,
        "request": tracing.hook_request,
        "lookup": calls.hook_lookup,
        "trace": tracing.hook_trace,
        "concrete_call": calls.hook_concrete_call,
        "run": calls.hook_run,
        "node": tracing.hook_node,
        "conversion": tracing.hook_conversion,
        "filter": functools.partial(hook_filter, parts.recording),
        "node_error": failed_nodes.hook_interpolation,
        "callback": failed_nodes.hook_callback,
    }
    for point, hook in hooks.items():
        if located := locate(point):
            wrap(*located, hook)
