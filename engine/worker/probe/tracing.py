"""Reports traces: when they begin and end, the code that AutoGraph runs for them, and the nodes that they make."""

from __future__ import annotations

import _thread
import collections
import functools
import inspect
import os
import sys
import textwrap
import time
import types
from typing import TYPE_CHECKING, Any

from .. import records
from ..failures.evidence import note_conversion_failure
from ..long_keys import MAX_SIGNATURE
from ..native import native
from ..wrapping import Attached, hide_frame
from .cluster import has_other_workers, name_of_this_worker
from .functions import named
from .graphs import encode_graph, library_graphs
from .keys import KeyReader, bind_arguments, spell
from .state import OpenCall, Traced
from .xla_programs import tensor_paths

if TYPE_CHECKING:
    from types import FrameType

    from ..observer import FunctionObject
    from ..recording import Recording
    from ..wrapping import Hook
    from .functions import Functions
    from .node_names import NodeNames
    from .node_tags import NodeTags
    from .state import Threads, UserFrames
    from .xla_programs import XlaPrograms

MAX_EARLIER_TRACES = 4
MAX_PIPELINE_FUNCTIONS = 256


class Floor(_thread._local):
    """The frame of the innermost trace's hook and the stack there, so that nodes need not look further out."""

    frame: FrameType | None = None
    site = 0


class Tracing:
    def __init__(
        self,
        recording: Recording,
        threads: Threads,
        user_frames: UserFrames,
        functions: Functions,
        names: NodeNames,
        programs: XlaPrograms,
        tags: NodeTags,
    ) -> None:
        self._recording = recording
        self._threads = threads
        self._user_frames = user_frames
        self._functions = functions
        self._names = names
        self._programs = programs
        self._tags = tags
        self._wants_nodes = recording.wants_nodes
        self.traced = Attached()
        # For each graph, the site of each node by its name.
        self._node_sites = Attached()
        # Those of the latest functions of tf.data, which outlive their graphs.
        self.pipeline_sites: collections.deque[dict[str, int]] = collections.deque(maxlen=MAX_PIPELINE_FUNCTIONS)
        self._floor = Floor()
        self._mapped_files: set[str] = set()

    def hook_request(self, original: Hook) -> Hook:
        def request(function: Any, /, *args: Any, **kwargs: Any) -> Any:
            threads = self._threads
            parent = threads.top
            if self._recording.active:
                try:
                    top = OpenCall()
                    top.owner, top.parent = self._functions.use(function).reported, parent
                    top.function, top.cache, top.args, top.kwargs = function, function._function_cache, args, kwargs
                    threads.top = top
                except Exception as fault:
                    self._recording.fail(fault)
            try:
                return original(function, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                threads.top = parent

        return request

    def hook_trace(self, original: Hook) -> Hook:
        def trace(*args: Any, **kwargs: Any) -> Any:
            finish = None
            if self._recording.active:
                try:
                    finish = self._begin(*args, **kwargs)
                except Exception as fault:
                    self._recording.fail(fault)
            if finish is None:
                self._recording.passed_over()
                return original(*args, **kwargs)
            try:
                concrete = original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                finish(None, error)
                raise
            finish(concrete, None)
            return concrete

        return trace

    def _begin(self, function_type: Any, _: Any, func_graph: Any, options: Any) -> Hook:
        recording, top = self._recording, self._threads.top
        own = top if top is not None and top.cache is not None and top.cache is options.function_cache else None
        if own:
            owner, body = own.owner, self._functions.body(own.function)
            arguments = bind_arguments(options.polymorphic_type, own.args, own.kwargs)
            asked, context = own.request or (function_type, None)
            reason = "variable_creation" if own.created_variables else "call" if own.id else "concrete"
        else:
            body, arguments, asked, context, reason = options.python_function, {}, function_type, None, "concrete"
            owner = self._functions.internal(body, "initializer" if options.function_cache is None else "")

        reader = KeyReader(recording.values, owner.keras_step)
        tree = reader.tree(function_type, context, options.polymorphic_type, arguments)
        traced_key = key = recording.key(tree)
        if asked is not function_type:
            key = recording.key(
                KeyReader(recording.values, owner.keras_step).tree(asked, context, options.polymorphic_type, arguments)
            )
        variables = _variable_count(own)
        floor, outer = self._floor, (self._floor.frame, self._floor.site)
        floor.frame, floor.site = sys._getframe(1), self._user_frames.stack(sys._getframe(1), *outer)
        was_tracing = top is not None and top.tracing
        if top is not None:
            top.tracing = True
        trace = recording.begin_trace(owner, key, traced_key, reason, top.id if top else 0, body, arguments, func_graph)

        def finish(concrete: Any, error: BaseException | None) -> None:
            end = time.monotonic_ns()
            floor.frame, floor.site = outer
            self._tags.forget_stack()
            if top is not None:
                top.tracing = was_tracing
            if not recording.active:
                return
            try:
                created = _variable_count(own) - variables
                graph_def, facts = encode_graph(func_graph, self._node_sites, self._tags.graphs, recording)
                signature = _signature(owner.name, tree)
                recording.end_trace(
                    trace, end, error, graph_def, signature=signature, created_variables=created, **facts
                )
                traced = None
                if concrete is not None:
                    if b"Collective" in graph_def and has_other_workers():
                        recording.observe("collective", trace.id)
                        recording.emit("process", pid=os.getpid(), host=os.uname().nodename, name=name_of_this_worker())
                    has_signature = options.input_signature is not None and not options.reduce_retracing
                    traced = Traced(trace, reader.exact or has_signature, _argument_count(func_graph))
                    traced.sizes_vary = has_signature and not reader.exact
                    traced.key, traced.paths = traced_key, tensor_paths(tree) if reader.passes_tensors else []
                    if (options.attributes or {}).get("_XlaMustCompile"):
                        self._programs.add_trace(traced, concrete)
                    self.traced.attach(concrete, traced)
                    if owner.role == "dataset":
                        self._names.add_dataset(trace, func_graph)
                        self.pipeline_sites.append(self._node_sites.get(id(func_graph), {}))
                if own:
                    self._functions.release_body(own.function)
                    own.flags |= records.MISS
                    own.traced, own.failed_trace, own.created_variables = traced, trace.id, created > 0
                    own.key = 0 if key == traced_key else key
            except Exception as fault:
                recording.fail(fault)

        return finish

    def adopt(self, runtime_name: str | bytes, graph: Any, function_type: Any, role: str) -> Traced:
        """Reports a graph that was built out of our sight, such as a gradient or a loaded signature, as a trace."""
        recording = self._recording
        owner: FunctionObject = self._functions.internal(named(runtime_name), role)
        tree: dict[str, Any] = {"parameters": [], "context": {}}
        if function_type is not None and not role:
            tree = KeyReader(recording.values).tree(function_type, None, None, {})
        key = recording.key(tree)
        trace = recording.begin_trace(owner, key, key, "concrete", graph=graph)
        end = time.monotonic_ns()
        graph_def, facts = encode_graph(graph, self._node_sites, self._tags.graphs, recording)
        recording.end_trace(trace, end, None, graph_def, signature=_signature(owner.name, tree), **facts)
        return Traced(trace, False, _argument_count(graph))

    def adopt_cache(self, owner: FunctionObject, function: Any) -> None:
        """So that a new trace can be compared with those from before the recording."""
        if self._recording.options.attached:
            for concrete in list(function._function_cache.values())[-MAX_EARLIER_TRACES:]:
                if id(concrete) not in self.traced:
                    self.adopt_earlier(owner, concrete)

    def adopt_earlier(self, owner: FunctionObject, concrete: Any) -> Traced | None:
        recording, graph = self._recording, concrete.graph
        if not recording.options.attached or recording.current_trace():
            return None
        reader = KeyReader(recording.values, owner.keras_step)
        tree = reader.tree(concrete.function_type, None, None, {})
        key = recording.key(tree)
        trace = recording.begin_trace(owner, key, key, "earlier", graph=graph)
        end = time.monotonic_ns()
        for body in library_graphs(graph).values():
            sites = {each.name: self._site_from_traceback(each) for each in body.get_operations()}
            self._node_sites.attach(body, sites)
        graph_def, facts = encode_graph(graph, self._node_sites, self._tags.graphs, recording)
        recording.end_trace(trace, end, None, graph_def, signature=_signature(owner.name, tree), **facts)
        recording.not_seen("traced_lines", f"What the Python of `{owner.name}` read and did, as it was traced earlier.")
        traced = Traced(trace, False, _argument_count(graph))
        traced.key, traced.paths = key, tensor_paths(tree) if reader.passes_tensors else []
        if "_XlaMustCompile" in concrete.function_def.attr:
            self._programs.add_trace(traced, concrete)
        self.traced.attach(concrete, traced)
        return traced

    def _site_from_traceback(self, operation: Any) -> int:
        sites = self._recording.sites
        frames = (frame for frame in operation.traceback or () if sites.is_user_file(frame.filename))
        return sites.chain((frame.filename, frame.lineno, frame.name) for frame in frames)

    def hook_node(self, original: Hook) -> Hook:
        recording, all_sites, stack, floor = self._recording, self._node_sites, self._user_frames.stack, self._floor

        def added(graph: Any, operation: Any) -> None:
            if not recording.active:
                return
            try:
                start, frame, name = recording.clock(), sys._getframe(1), operation.name
                sites = all_sites.get(id(graph))
                if sites is None:
                    all_sites.attach(graph, sites := {})
                sites[name] = stack(frame, floor.frame, floor.site)
                self._tags.add(graph, name, operation, frame)
                if self._wants_nodes and (trace := recording.current_trace()):
                    recording.notify("node_added", trace, operation, frame)
                recording.spent_since(start)
            except Exception as fault:
                recording.fail(fault)

        return native.NodeHook(original, types.SimpleNamespace(added=added))

    def hook_conversion(self, original: Hook) -> Hook:
        def convert(entity: Any, /, *args: Any, **kwargs: Any) -> Any:
            conversion = functools.partial(original, entity, *args, **kwargs)
            try:
                converted = self._recording.follower.run_unfollowed(conversion)
            except Exception as error:
                if self._recording.active and hasattr(entity, "__code__"):
                    try:
                        note_conversion_failure(entity.__code__, self._recording)
                    except Exception as fault:
                        self._recording.fail(fault)
                hide_frame(error)
                raise
            if self._recording.active:
                try:
                    self._converted(entity, converted)
                except Exception as fault:
                    self._recording.fail(fault)
            return converted

        return convert

    def _converted(self, entity: Any, converted: Any) -> None:
        file = converted.__code__.co_filename
        if file not in self._mapped_files:
            self._mapped_files.add(file)
            # AutoGraph numbers the lines of a functools.wraps wrapper from the first line of the function it wraps.
            wrapped = getattr(inspect.unwrap(entity), "__code__", entity.__code__)
            shift = entity.__code__.co_firstlineno - wrapped.co_firstlineno
            lines = {
                generated.lineno: (
                    origin.loc.filename,
                    origin.loc.lineno + shift,
                    origin.function_name or entity.__name__,
                )
                for generated, origin in getattr(converted, "ag_source_map", {}).items()
            }
            self._recording.sites.add_generated(file, lines)
        self._recording.notify("code_converted", entity, converted, functools.partial(_source, converted.__code__))


def _source(code: Any) -> str:
    return textwrap.dedent(inspect.getsource(code))


def _variable_count(call: OpenCall | None) -> int:
    return len(getattr(call.function, "_created_variables", None) or ()) if call else 0


def _argument_count(graph: Any) -> int:
    return len(graph.inputs) - len(graph.internal_captures) - len(graph.deferred_internal_captures)


def _signature(name: str, tree: dict[str, Any]) -> str:
    text = ", ".join(f"{parameter['name']}={spell(parameter['type'])}" for parameter in tree["parameters"])
    return f"{name}({text if len(text) <= MAX_SIGNATURE else text[:MAX_SIGNATURE] + '...'})"
