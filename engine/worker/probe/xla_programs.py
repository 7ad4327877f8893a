"""Ties the names under which XLA compiles to traces, and the places of its arguments to the user's names for them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..wrapping import Attached
from .graphs import captures_of, library_graphs

if TYPE_CHECKING:
    from .state import RunHistory, Traced


class Input(NamedTuple):
    name: str
    passing: str  # "argument", "captured", or "inner" for a tensor that the graph computed.
    node: str = ""  # The placeholder in the trace's graph.


class Program(NamedTuple):
    trace: int
    kind: str  # "function", "gradient", "inner" or "cluster".
    inputs: list[Input]


def tensor_paths(tree: dict[str, Any]) -> list[str]:
    """The tensors and variables of a key, as Python spells them, in the order of the graph's inputs."""

    def walk(node: dict[str, Any], path: str) -> Iterator[str]:
        if node["kind"] in ("tensor", "variable"):
            yield path
        for item in node.get("items", ()):
            yield from walk(item, path + item["step"])

    return [path for parameter in tree["parameters"] for path in walk(parameter["type"], parameter["name"])]


def _inputs_of_trace(traced: Traced, graph: Any) -> list[Input]:
    nodes = [tensor.op.name for tensor in graph.inputs]
    # A ragged tensor is several inputs, and a variable that is passed twice is one.
    paths = traced.paths if len(traced.paths) == traced.inputs else nodes[: traced.inputs]
    variables = {capture["node"]: capture["name"] for capture in captures_of(graph)}
    captured = [Input(variables.get(node) or node, "captured", node) for node in nodes[traced.inputs :]]
    return [Input(path, "argument", node) for path, node in zip(paths, nodes)] + captured


def _inputs_of_definition(definition: Any) -> list[Input]:
    return [Input(argument.name, "inner") for argument in definition.signature.input_arg]


def _must_compile(definition: Any) -> bool:
    return "_XlaMustCompile" in definition.attr and definition.attr["_XlaMustCompile"].b


class XlaPrograms:
    def __init__(self) -> None:
        self.by_name: dict[str, Program] = {}
        # Under a tape, a trace's graph runs under another name.
        self._by_graph = Attached()

    def add_trace(self, traced: Traced, concrete: Any) -> None:
        """A trace with jit_compile. It may come to run inside another graph, or in tf.data, where no hook sees it."""
        program = Program(traced.trace.id, "function", _inputs_of_trace(traced, concrete.graph))
        self.by_name[concrete.name.decode()] = program
        self._by_graph.attach(concrete.graph, program)

    def add_first_run(self, traced: Traced, atomic: Any, library: Any, history: RunHistory) -> None:
        """Learns what a graph that is about to run will have XLA compile: itself, or functions of its library."""
        own = atomic.cached_definition
        definitions = [own] if _must_compile(own) else list(filter(_must_compile, library.function))
        graphs = library_graphs(atomic.graph)
        # A gradient belongs to the trace of its forward function, so that has to be known first.
        for definition in sorted(definitions, key=lambda each: "forward_function_name" in each.attr):
            name = definition.signature.name
            history.programs.add(name)
            if name in self.by_name:
                continue
            if "forward_function_name" in definition.attr:
                forward = self.by_name.get(definition.attr["forward_function_name"].s.decode())
                trace = forward.trace if forward else traced.trace.id
                program = Program(trace, "gradient", _inputs_of_definition(definition))
            elif definition is own:
                program = Program(traced.trace.id, "function", _inputs_of_trace(traced, atomic.graph))
            else:
                untraced = Program(traced.trace.id, "inner", _inputs_of_definition(definition))
                program = self._by_graph.get(id(graphs.get(name)), untraced)
            self.by_name[name] = program

    def add_clusters(self, traced: Traced, graph: Any, run_graph: Any, history: RunHistory) -> None:
        """Learns the parts that auto-clustering has cut out of a graph."""
        history.clusters_known = True
        launches = [node for node in run_graph.node if node.op == "_XlaCompile"]
        if not launches:
            return
        inputs = _inputs_of_trace(traced, graph)
        arguments = {node.name: inputs[node.attr["index"].i] for node in run_graph.node if node.op == "_Arg"}
        for launch in launches:
            name = launch.attr["function"].func.name
            sources = [source for source in launch.input if not source.startswith("^")]
            known = [arguments.get(source) or Input(source, "inner") for source in sources]
            self.by_name[name] = Program(traced.trace.id, "cluster", known)
            history.programs.add(name)
