"""A traced graph as a GraphDef with shapes and types, and the details that a GraphDef has no room for."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..captures import describe_capture
from .node_tags import UNTAGGED

if TYPE_CHECKING:
    from ..recording import Recording

LARGE_CONSTANT = 64 << 10
MAX_CONSTANT = 1 << 20
UNSIZED_TYPES = ("string", "resource", "variant")


def qualified(function: str, node: str) -> str:
    return f"{function}::{node}" if function else node


def bodies(graph_def: Any) -> Iterator[tuple[str, Any]]:
    """The nodes of the main graph, under "", and of each library function."""
    yield "", graph_def.node
    for function in graph_def.library.function:
        yield function.signature.name, function.node_def


def trim_constant(node: Any) -> int:
    """The size of a constant's values, which are taken out if there are too many to keep."""
    if node.op != "Const":
        return 0
    tensor = node.attr["value"].tensor
    size = tensor.ByteSize()
    if size >= LARGE_CONSTANT:
        size = len(tensor.tensor_content) or size
    if size > MAX_CONSTANT:
        for field, _ in tensor.ListFields():
            if field.name not in ("dtype", "tensor_shape"):
                tensor.ClearField(field.name)
    return size


def encode_graph(
    graph: Any,
    node_sites: Mapping[int, dict[str, int]],
    node_tags: Mapping[int, dict[str, tuple[int, str]]],
    recording: Recording,
) -> tuple[bytes, dict]:
    """The blob and the fields of `trace_end` that describe a FuncGraph."""
    try:
        graph_def = graph.as_graph_def()
    except Exception as error:  # Above 2 GB, or left inconsistent by a failed trace.
        recording.notice(f"A graph of {graph.name} could not be saved: {type(error).__name__}: {error}")
        return b"", {"nodes": len(graph.get_operations())}

    retained = graph_def.ByteSize()
    graphs = library_graphs(graph)
    sites: dict[str, list[int]] = {}
    tags: dict[str, list[tuple[int, str]]] = {}
    constants = []
    for function, nodes in bodies(graph_def):
        body = graphs.get(function)
        operations = {} if body is None else {operation.name: operation for operation in body.get_operations()}
        known, tagged = node_sites.get(id(body), {}), node_tags.get(id(body), {})
        sites[function], tags[function] = [], []
        for node in nodes:
            # In a function, a node gives way to an argument or result of the same name.
            name = node.name if node.name in operations else node.name.rpartition("_")[0]
            site = known.get(name, 0)
            sites[function].append(site)
            tags[function].append(tagged.get(name, UNTAGGED))
            if name in operations:
                _annotate(node, operations[name].outputs)
            size = trim_constant(node)
            if size >= LARGE_CONSTANT:
                constants.append({"node": qualified(function, node.name), "bytes": size, "site": site})
    for function in graph_def.library.function:
        _annotate_arguments(function, graphs.get(function.signature.name))

    details = {"sites": sites, "captures": captures_of(graph), "constants": constants}
    if any(layer for each in tags.values() for layer, _ in each):
        details["layers"] = {function: [layer for layer, _ in each] for function, each in tags.items()}
        details["parts"] = {function: "".join(part for _, part in each) for function, each in tags.items()}
    return graph_def.SerializeToString(), {"nodes": len(graph_def.node), "retained_bytes": retained, "details": details}


def output_bytes(graph: Any) -> dict[str, int]:
    """By qualified name, the size of what each node gives, where its static shapes say. Bodies count for themselves."""
    sizes = {}
    for function, body in library_graphs(graph).items():
        for operation in body.get_operations():
            tensors = operation.outputs
            if operation.type.endswith(("While", "If", "Case", "PartitionedCall")):
                continue
            if all(each.dtype.name not in UNSIZED_TYPES and each.shape.is_fully_defined() for each in tensors):
                size = sum(each.shape.num_elements() * each.dtype.size for each in tensors)
                sizes[qualified(function, operation.name)] = size
    return sizes


def library_graphs(graph: Any) -> dict[str, Any]:
    found = {"": graph}
    pending = [graph]
    while pending:
        for name, function in list(getattr(pending.pop(), "_functions", {}).items()):
            # Not `.graph`, which would build one where there is none.
            body = getattr(function, "_cached_graph", None)
            if body is not None and name not in found:
                found[name] = body
                pending.append(body)
    return found


def _sizes_of(tensor: Any) -> tuple[int, ...] | None:
    """With -1 for one that is unknown. `shape` would say the same at several times the cost."""
    sizes, is_unknown = tensor._shape
    return None if is_unknown else tuple([-1 if size is None else size for size in sizes])


def _shape_fields(sizes: tuple[int, ...] | None) -> dict[str, Any]:
    return {"unknown_rank": sizes is None, "dim": [{"size": size} for size in sizes or ()]}


@functools.lru_cache(maxsize=1024)
def _encoded_outputs(outputs: tuple[tuple[int, tuple[int, ...] | None], ...], message: Any) -> bytes:
    node = message()
    for dtype, sizes in outputs:
        node.attr["_output_shapes"].list.shape.add(**_shape_fields(sizes))
        node.attr["_output_dtypes"].list.type.append(dtype)
    return node.SerializeToString()


def _annotate(node: Any, outputs: list[Any]) -> None:
    if node.op.endswith("PartitionedCall"):
        outputs = outputs[: len(node.attr["Tout"].list.type)]
    if outputs:
        described = tuple([(tensor.dtype.as_datatype_enum, _sizes_of(tensor)) for tensor in outputs])
        node.MergeFromString(_encoded_outputs(described, node.__class__))  # It replaces a map's entries.


def _annotate_arguments(function: Any, body: Any) -> None:
    if body is not None and "_input_shapes" not in function.attr:
        for tensor in body.inputs:
            function.attr["_input_shapes"].list.shape.add(**_shape_fields(_sizes_of(tensor)))


def captures_of(graph: Any) -> list[dict[str, Any]]:
    try:
        variables = {id(getattr(variable, "_handle", None)): variable for variable in graph.variables}
    except AssertionError:  # One of them has been deleted.
        variables = {}
    return [describe_capture(inner.op.name, variables.get(id(outer))) for outer, inner in graph.captures]
