"""Finds the node, and the user's lines that made it, behind an error of a running graph."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from ..failures.evidence import note_callback_failure
from ..failures.frames import entries_of, name_of
from ..wrapping import hide_frame
from . import raisers
from .internals import find

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..recording import Recording
    from ..sites import Place
    from ..wrapping import Hook

    # As `_tfscope_node` in the package `failures`.
    FailedNode = tuple[str, bool, list[Place], str]


PIPELINE_RUNNERS = ("IteratorGetNext", "ReduceDataset")


class Node(NamedTuple):
    name: str
    op: str
    function: Any
    is_compiled: bool


class FailedNodes:
    def __init__(self, recording: Recording, pipeline_sites: Iterable[dict[str, int]]) -> None:
        self._recording = recording
        self._pipeline_sites = pipeline_sites

    def mark(self, error: Any) -> None:
        raisers.mark(error)
        if isinstance(error, find("python.framework.errors_impl", "OpError")) and not hasattr(error, "_tfscope_node"):
            # TensorFlow looks up no node for an error of XLA, or for one of a pipeline that Python iterates over.
            for frame in (entry.tb_frame for entry in entries_of(error)):
                module, name = name_of(frame)
                if module == "atomic_function" and name in ("call_flat", "__call__"):
                    error._tfscope_node = functools.partial(self._tagged_node, frame.f_locals["self"], error.message)
                elif module == "gen_dataset_ops" and name.startswith("iterator_get_next"):
                    error._tfscope_node = functools.partial(self._tagged_node, None, error.message)

    def hook_interpolation(self, original: Hook) -> Hook:
        def interpolate(context: Any, message: str, nodes: list[str], debug_info: Any) -> Any:
            error: Any = sys.exc_info()[1]
            if self._recording.active and error is not None:
                # Each pass over a dataset can end in one of these, so the work waits until it is asked for.
                error._tfscope_node = functools.partial(self._failed_node, context._func, message, nodes, debug_info)
            return original(context, message, nodes, debug_info)

        return interpolate

    def hook_callback(self, original: Hook) -> Hook:
        def call_back(*args: Any, **kwargs: Any) -> Any:
            try:
                return original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                try:
                    note_callback_failure(error, self._recording)
                except Exception as fault:
                    self._recording.fail(fault)
                raise

        return call_back

    def _tagged_node(self, function: Any, text: str) -> FailedNode | None:
        message, _, nodes = find("python.framework.error_interpolation", "parse_message")(text)
        names = [node.name for node in nodes]
        if function is not None:
            return self._failed_node(function, message, names, None)
        places = self._places_in_pipeline(names)
        return ("", False, places, message) if places else None

    def _failed_node(self, function: Any, message: str, names: list[str], debug_info: Any) -> FailedNode:
        """`names` are those that TensorFlow tagged the error with, from the innermost node outwards."""
        if not names:
            return "", False, [], message
        every_node = list(_nodes_in(function))
        nodes = [node for node in every_node if node.name == names[0]]

        # A function that reads a pipeline runs the pipeline's functions, which are no part of it.
        if any(node.op.startswith(PIPELINE_RUNNERS) for node in every_node):
            if places := self._places_in_pipeline(names):
                is_clear = all(self._places_of(names[0], node.function.graph_debug_info) == places for node in nodes)
                return "", False, places if is_clear else [], message

        places = self._places_of(names[0], debug_info) if debug_info is not None else []
        if not places and len(nodes) == 1:
            places = self._places_of(names[0], nodes[0].function.graph_debug_info)
        op = nodes[0].op if nodes else ""
        return op, bool(op) and all(node.is_compiled for node in nodes) and not _has_xla_kernel(op), places, message

    def _places_of(self, name: str, debug_info: Any) -> list[Place]:
        stacks = find("python.util.tf_stack", "LoadTracesFromDebugInfo")(debug_info)
        is_users = self._recording.sites.is_user_file
        frames = stacks[name] if name in stacks else ()
        return [(frame.filename, frame.lineno, frame.name) for frame in frames if is_users(frame.filename)]

    def _places_in_pipeline(self, nodes: list[str]) -> list[Place]:
        """The error names the node and not its function, so a name that several lines gave is no clue."""
        sites = {named[nodes[0]] for named in list(self._pipeline_sites) if nodes and nodes[0] in named}
        return self._recording.sites.places_of(sites.pop()) if len(sites) == 1 else []


def _nodes_in(function: Any, is_compiled: bool = False) -> Iterator[Node]:
    """Of a function, and then of the bodies that it runs."""
    definition = function.definition
    is_compiled = is_compiled or "_XlaMustCompile" in definition.attr and definition.attr["_XlaMustCompile"].b
    yield from (Node(node.name, node.op, function, is_compiled) for node in definition.node_def)
    for child in function.children:
        yield from _nodes_in(child, is_compiled)


def _has_xla_kernel(op: str) -> bool:
    kernels = find("python.framework.kernels", "get_registered_kernels_for_op")(op).kernel
    return any(kernel.device_type.endswith("_JIT") for kernel in kernels)
