"""Ties the names under which ops run to the traced nodes that they stand for.

Grappler inlines functions under a prefix, lowers control flow and fuses nodes. It says where a node came from only
for those of inlined functions, so the rest is worked out from names and edges.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .graphs import bodies, qualified

if TYPE_CHECKING:
    from ..observer import Trace

UNBOUNDED_OPS = ("While", "Dataset", "Iterator", "PyFunc")
NEVER_FUSED = ("Const", "Placeholder", "ReadVariableOp")
MAX_PATHS = 500_000
MAX_WAITING_TRACES = 4096


class Outline:
    """A traced graph's nodes, by qualified name."""

    def __init__(self, graph_def: Any) -> None:
        self._bodies = dict(bodies(graph_def))
        self._nodes = {qualified(name, node.name): node for name, nodes in self._bodies.items() for node in nodes}
        self.unbounded = any(word in op for op in {node.op for node in self._nodes.values()} for word in UNBOUNDED_OPS)
        self.xla = any(
            "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b for node in self._nodes.values()
        )

    def paths(self) -> dict[str, str]:
        """Every node by its own name and, more exactly, by the name that it has once calls are inlined."""
        found = {node.name: name for name, node in reversed(self._nodes.items())}
        pending = [("", "")]
        while pending and len(found) < MAX_PATHS:
            prefix, function = pending.pop()
            for node in self._bodies.get(function, ()):
                found[prefix + node.name] = qualified(function, node.name)
                if node.op.endswith("PartitionedCall"):
                    pending.append((f"{prefix}{node.name}/", node.attr["f"].func.name))
        return found

    def origins(self, run_graph: Any) -> dict[str, list[str]]:
        paths = self.paths()
        origins = {node.name: self._origin(node, paths) for node in run_graph.node}
        survivors = {name for names in origins.values() for name in names}
        for node in run_graph.node:
            if "Fused" in node.op and "fused_ops" in node.attr and len(origins[node.name]) == 1:
                self._add_absorbed(origins[node.name], len(node.attr["fused_ops"].list.s), survivors)
        return origins

    def _origin(self, node: Any, paths: dict[str, str]) -> list[str]:
        debug = node.experimental_debug_info
        stated = [qualified(*pair) for pair in zip(debug.original_func_names, debug.original_node_names)]
        stated = [name for name in stated if name in self._nodes]
        if stated:
            return stated
        parts = node.name.split("/")
        # A lowered loop's Enter, Merge and Switch nodes are named WHILE/ROLE/_N, and a rewritten node keeps its name
        # as the tail of the new one.
        plumbing = parts[-1].startswith("_") and parts[-1][1:].isdigit()
        for end in range(len(parts) - 2, 0, -1) if plumbing else [len(parts)]:
            for start in range(end):
                name = paths.get("/".join(parts[start:end]))
                if name and (not plumbing or self._nodes[name].op.endswith(("While", "If", "Case"))):
                    return [name]
        return []

    def _add_absorbed(self, names: list[str], count: int, survivors: set[str]) -> None:
        """A fused node has the name of its last op. The others are the producers before it that have vanished."""
        function = names[0].rpartition("::")[0]
        for _ in range(count):
            inputs = (qualified(function, source.partition(":")[0]) for source in self._nodes[names[0]].input)
            for name in inputs:
                if name in self._nodes and name not in survivors and self._nodes[name].op not in NEVER_FUSED:
                    names.insert(0, name)
                    break
            else:
                return


class NodeNames:
    """Holds these ties until the recorder needs them, for the first profile that has ops of the trace."""

    def __init__(self) -> None:
        self._traces: dict[int, dict[str, Any]] = {}
        self._dataset_functions: dict[str, int] = {}
        self._dataset_ops: dict[str, int] = {}

    def add(self, trace: int, origins: dict[str, list[str]], paths: dict[str, str], sizes: dict[str, int]) -> None:
        self._traces[trace] = {"trace": trace, "origins": origins, "paths": paths, "bytes": sizes}
        if len(self._traces) > MAX_WAITING_TRACES:
            del self._traces[next(iter(self._traces))]

    def add_dataset(self, trace: Trace, graph: Any) -> None:
        """tf.data runs its functions from C++, so their ops go by name alone: one that two functions have is lost."""
        for operation in graph.get_operations():
            event = f"{operation.name}:{operation.type}"
            is_alone = self._dataset_functions.setdefault(event, trace.owner.function) == trace.owner.function
            if not is_alone:
                self._dataset_functions[event] = 0
            self._dataset_ops[event] = trace.id if is_alone else 0

    def take(self, traces: set[int]) -> dict[str, Any]:
        dataset_ops, self._dataset_ops = self._dataset_ops, {}
        return {"traces": [self._traces.pop(key) for key in traces if key in self._traces], "dataset_ops": dataset_ops}
