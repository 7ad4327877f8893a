"""Walks a graph, or the eager ops that were kept, to where the path from a source to a target is cut."""

from __future__ import annotations

import ast
import collections

from . import peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ..recording import Recording

SHAPE_OPS = frozenset("Shape ShapeN Size Rank ZerosLike OnesLike VariableShape".split())
FLAT_OPS = frozenset("Round Rint Floor Ceil FloorDiv TruncateDiv Bitcast Multinomial".split())
PYTHON_OPS = frozenset(("PyFunc", "PyFuncStateless"))
CALLS = ("PartitionedCall", "While", "If", "Case")
STOPS = frozenset(("StopGradient", "PreventGradient"))
OTHER_ARITHMETIC = ("numpy", "scipy", "math", "sklearn", "cv2", "pandas")
MAX_SEARCHED_LINES = 12


class Op:
    """Values go by the id of an eager tensor, or by a symbolic one's graph and name."""

    def __init__(self, type: str, inputs: list[Any], outputs: list[Any], gives_floats: bool, taped: bool) -> None:
        self.type = type
        self.inputs = inputs
        self.outputs = outputs
        self.gives_floats = gives_floats
        self.taped = taped
        self.site = 0
        self.node: Any = None

    def obstacle(self) -> str:
        if not self.taped:
            return "outside"
        if self.type.startswith("Assign"):
            return "assignment"
        if self.type in PYTHON_OPS:
            return "python"
        return "integer" if not self.gives_floats else "flat" if self.type in FLAT_OPS else ""


class Dataflow:
    def __init__(self, recording: Recording, targets: list[Any], spans: list[list[int]]) -> None:
        self._recording = recording
        self._graph = recording.current_graph()
        self._captured: dict[Any, Any] = {}
        self._ops = self._eager_ops(spans if self._graph is None else [])
        graphs = [self._graph] if self._graph is not None else []
        while graphs and getattr(graphs[0].outer_graph, "building_function", False):
            graphs.insert(0, graphs[0].outer_graph)
        for graph in graphs:
            self._add_graph(graph, spans if graph is self._graph else [])
        self._makers: dict[Any, list[Op]] = collections.defaultdict(list)
        self._readers: dict[Any, list[Op]] = collections.defaultdict(list)
        for op in self._ops:
            if op.type.startswith("Assign") and op.taped and op.inputs:
                op.inputs, op.outputs = op.inputs[1:], op.inputs[:1]
            for value in op.outputs:
                self._makers[value].append(op)
            for value in op.inputs if op.type not in SHAPE_OPS else ():
                self._readers[value].append(op)
        self._feeding = self._before(map(_key_of, targets))
        stops = [op for op in self._ops if op.type in STOPS]
        self._stopped = self._before(op.inputs[0] for op in stops if op.outputs[0] in self._feeding)
        self._has_stops = any(op.taped for op in stops)

    def _eager_ops(self, spans: list[list[int]]) -> list[Op]:
        ops = []
        for position, (kind, site, inputs, outputs, gives_floats) in enumerate(self._recording.history.rows()):
            ops.append(Op(kind, inputs, outputs, gives_floats, any(start <= position < end for start, end in spans)))
            ops[-1].site = site
        return ops

    def _add_graph(self, graph: Any, spans: list[list[int]]) -> None:
        for outer, inner in graph.captures:
            self._ops.append(Op("capture", [_key_of(outer)], [_key_of(inner)], True, True))
            self._captured[_key_of(outer)] = inner.op
        for position, node in enumerate(graph.get_operations()):
            floats = any(carries_gradient(tensor.dtype) for tensor in node.outputs)
            taped = any(start <= position < end for start, end in spans)
            op = Op(node.type, list(map(_key_of, node.inputs)), list(map(_key_of, node.outputs)), floats, taped)
            op.node = node
            self._ops.append(op)

    def _before(self, values: Iterable[Any]) -> set[Any]:
        makers = self._makers
        return _reached(
            values, lambda value: (each for op in makers[value] if op.type not in SHAPE_OPS for each in op.inputs)
        )

    def _after(self, value: Any, passes: Callable[[Op], bool]) -> set[Any]:
        return _reached([value], lambda each: (out for op in self._readers[each] if passes(op) for out in op.outputs))

    def is_stopped(self, source: Any) -> bool:
        """Whether `stop_gradient` is on a way from it to the target. An eager copy leaves no op, and may hide one."""
        key = _key_of(source)
        return key in self._stopped or (self._graph is None and self._has_stops and key not in self._feeding)

    def cut_of(self, source: Any) -> dict[str, Any]:
        """The fields of a `no_gradient` fact that say why, and where."""
        key, is_variable = _key_of(source), peek.sort_of(source) is peek.VARIABLE
        if not is_variable and not carries_gradient(source.dtype):
            return {"cause": "integer_source"}
        if key in self._feeding:
            reached = self._after(key, lambda op: not op.obstacle())
            path = [op for op in self._ops if op.type not in SHAPE_OPS and not reached.isdisjoint(op.inputs)]
            path = [op for op in path if not self._feeding.isdisjoint(op.outputs)]
            for op in path:
                if op.obstacle():
                    return self._describe(op.obstacle(), op)
            is_opaque = any(op.type.endswith(CALLS) for op in path) and (is_variable or self._makers[key])
            return {"cause": "" if is_opaque else "unwatched"}
        for op in () if is_variable else self._makers[key]:
            if op.type.endswith(CALLS[0]) and not self._feeding.isdisjoint(op.outputs):
                return self._describe("boundary", op)
            if op.type != "capture" and op.inputs and op.inputs[0] in self._feeding:
                return self._describe("copy", op)
        return self._dead_end(self._after(key, lambda op: True))

    def _dead_end(self, made: set[Any]) -> dict[str, Any]:
        trace = self._recording.current_trace()
        if trace:
            watch = trace.notes.get("watch")
            given = [*peek.leaves_of(list(trace.arguments.values())), *(watch.reads.tensors if watch else ())]
            for tensor in given:
                if peek.sort_of(tensor) is peek.TENSOR and _key_of(tensor) in made and self._makers[_key_of(tensor)]:
                    return self._describe("outside", self._makers[_key_of(tensor)][0])
        else:
            ends = [op for op in self._ops if op.outputs and op.outputs[0] in made and not self._readers[op.outputs[0]]]
            for op in [op for op in reversed(ends) if op.taped][:8]:
                if site := self._exit_after(op):
                    return {"cause": "python", "cut": site}
        return {"cause": "unused"}

    def _exit_after(self, op: Op) -> int:
        """The statement, between this op and the next at another line, that takes a value out of TensorFlow."""
        sites = self._recording.sites
        later = next((each for each in self._ops[self._ops.index(op) :] if each.site != op.site and each.taped), op)
        if not (op.site and later.site):
            return 0
        (file, first, function), (other, last, _) = sites.places_of(op.site)[-1], sites.places_of(later.site)[-1]
        outline = sites.outline(file)
        modules = {
            alias.asname or alias.name.partition(".")[0]
            for node in ast.walk(outline.tree)
            for alias in (node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ())
            if (getattr(node, "module", None) or alias.name).partition(".")[0] in OTHER_ARITHMETIC
        }
        last = last if other == file and first < last else first + 2
        for line in range(first, min(last, first + MAX_SEARCHED_LINES) + 1):
            for statement in outline.lines.get(line, ())[-1:]:
                keeps = isinstance(statement.node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return))
                if keeps and any(_leaves_tensorflow(node, modules) for node in ast.walk(statement.node)):
                    return sites.intern(file, statement.line, function)
        return 0

    def _describe(self, cause: str, op: Op) -> dict[str, Any]:
        sites, trace = self._recording.sites, self._recording.current_trace()
        site, node = op.site, op.node
        if node is not None:
            frames = [frame for frame in node.traceback or () if sites.is_user_file(frame.filename)]
            site = sites.intern(frames[-1].filename, frames[-1].lineno, frames[-1].name) if frames else 0
        elif op.outputs:
            made = self._after(op.outputs[0], lambda each: each.node is None and each.type != "capture")
            node = next((inner for outer, inner in self._captured.items() if outer in made), None)
        address = ""
        if node is not None and trace:
            address = node.name if node.graph is trace.graph else f"{node.graph.name}::{node.name}"
        return {"cause": cause, "cut": site, "op": op.type, "node": address}


def carries_gradient(dtype: Any) -> bool:
    return dtype.is_floating or dtype.is_complex or dtype.name in ("resource", "variant")


def _key_of(value: Any) -> Any:
    if peek.sort_of(value) is peek.VARIABLE:
        value = getattr(value, "_value", value)  # Keras 3 wraps TensorFlow's variable.
        value = getattr(value, "_primary", value).handle
    sort = peek.sort_of(value)
    return (id(value.graph), value.name) if sort is peek.SYMBOLIC else value._id if sort is peek.TENSOR else None


def _reached(starts: Iterable[Any], following: Callable[[Any], Iterable[Any]]) -> set[Any]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        fresh = set(following(pending.pop())) - reached
        reached |= fresh
        pending += fresh
    return reached


def _leaves_tensorflow(node: ast.AST, modules: set[str]) -> bool:
    if not isinstance(node, ast.Call):
        return False
    root = node.func
    while isinstance(root, ast.Attribute):
        root = root.value
    is_function = getattr(root, "id", "") in (*modules, "float") and not all(
        isinstance(argument, ast.Constant) for argument in node.args
    )
    return is_function or getattr(node.func, "attr", "") == "numpy"
