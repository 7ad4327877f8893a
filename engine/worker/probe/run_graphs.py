"""Catches the graph that Grappler makes of a trace, which TensorFlow reports once only, on its first run."""

from __future__ import annotations

import _thread
from typing import TYPE_CHECKING, Any

from .graphs import bodies, output_bytes, trim_constant
from .internals import find
from .node_names import Outline
from .support import locate

if TYPE_CHECKING:
    from ..recording import Recording
    from .node_names import NodeNames
    from .state import RunHistory, Traced
    from .xla_hooks import NativeCompilation
    from .xla_programs import XlaPrograms

# TensorFlow reports three copies of the graph, constants and all.
MAX_GRAPH_BYTES = 128 << 20


class RunGraphs:
    def __init__(self, recording: Recording, names: NodeNames, programs: XlaPrograms) -> None:
        self._recording = recording
        self._names = names
        self._programs = programs
        self._context = find("python.eager.context")
        self._available = locate("collection") is not None
        # The buffer is the process's, so only one run at a time collects.
        self._lock = _thread.allocate_lock()

    def begin(self, atomic: Any, traced: Traced, history: RunHistory) -> FirstRun:
        graph_def = atomic.graph.as_graph_def()
        outline = Outline(graph_def)
        attributes = atomic.cached_definition.attr
        compiled = "_XlaMustCompile" in attributes and attributes["_XlaMustCompile"].b
        history.unbounded, history.xla = outline.unbounded, outline.xla or compiled
        if history.xla:
            self._programs.add_first_run(traced, atomic, graph_def.library, history)
        # Also for the slices of this very run, which are reported before it ends.
        self._names.add(traced.trace.id, {}, outline.paths(), {})
        wanted = self._available and not compiled and graph_def.ByteSize() < MAX_GRAPH_BYTES
        sizes = output_bytes(atomic.graph) if wanted else {}
        collecting = wanted and not _script_collects() and self._lock.acquire(blocking=False)
        if collecting:
            self._context.enable_graph_collection()
        return FirstRun(
            traced, atomic.graph, outline, {node.name for node in graph_def.node}, sizes, history, collecting
        )

    def finish(self, run: FirstRun) -> None:
        if not run.collecting:
            return
        try:
            metadata = self._context.export_run_metadata()
        except find("python.framework.errors", "OpError"):  # That of an asynchronous run, which the script will meet.
            return
        finally:
            self._context.disable_graph_collection()
            self._lock.release()

        # Entries have no name, and eager ops on other threads add their own.
        def overlap(entry: Any) -> int:
            return sum(node.name in run.names for node in entry.pre_optimization_graph.node)

        entry = max(metadata.function_graphs, key=overlap, default=None)
        if entry is None or not overlap(entry):
            return
        graph_def = entry.post_optimization_graph
        self._programs.add_clusters(run.traced, run.graph, graph_def, run.history)
        origins = run.outline.origins(graph_def)
        # A fused node gives what the last of its traced nodes gave.
        sizes = {name: run.sizes[nodes[-1]] for name, nodes in origins.items() if nodes and run.sizes.get(nodes[-1])}
        self._names.add(run.traced.trace.id, origins, run.outline.paths() if run.history.xla else {}, sizes)
        if not run.traced.has_run_graph:
            run.traced.has_run_graph = True
            for _, nodes in bodies(graph_def):
                for node in nodes:
                    trim_constant(node)
            blob = graph_def.SerializeToString()
            self._recording.emit("run_graph", blob, trace=run.traced.trace.id, details={"origins": origins})


class FirstRun:
    def __init__(
        self,
        traced: Traced,
        graph: Any,
        outline: Outline,
        names: set[str],
        sizes: dict[str, int],
        history: RunHistory,
        collecting: bool,
    ) -> None:
        self.traced = traced
        self.graph = graph
        self.outline = outline
        self.names = names
        self.sizes = sizes
        self.history = history
        self.collecting = collecting
        # With their tracks: those that may be of this graph's clusters, which are known only once it has run.
        self.compilations: list[tuple[NativeCompilation, int]] = []


def _script_collects() -> bool:
    """Exporting would drain the graphs that `tf.summary.trace_on` is waiting for."""
    return find("python.ops.summary_ops_v2", "_current_trace_context") is not None
