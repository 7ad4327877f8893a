"""Runs a TensorFlow function one node at a time, as eager ops, so that every value can be seen.

It follows the FunctionDef that the runtime was given, before any optimisation. The embedded engine has its own way.
"""

from __future__ import annotations

import functools
from collections import Counter
from typing import TYPE_CHECKING, Any

from tensorflow.python.eager import context, execute
from tensorflow.python.framework import constant_op, dtypes, op_def_registry, tensor_util

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Visit = Callable[[str, str, list, list], None]


def run(atomic: Any, inputs: Sequence[Any], visit: Visit) -> list:
    # The main graph's placeholders have other names than the function's arguments.
    names = [tensor.op.name for tensor in getattr(atomic.graph, "inputs", ())]
    name = atomic.name.decode() if isinstance(atomic.name, bytes) else atomic.name
    return _function(name).call(inputs, visit, "", names)


@functools.lru_cache(maxsize=1024)
def _function(name: str) -> Function:
    return Function(context.context().get_function_def(name))


def _call(name: str, inputs: Sequence[Any], visit: Visit) -> list:
    return _function(name).call(inputs, visit, f"{name}::", ())


class Function:
    def __init__(self, definition: Any) -> None:
        self._arguments = [argument.name for argument in definition.signature.input_arg]
        self._results = [definition.ret[argument.name] for argument in definition.signature.output_arg]
        nodes = {node.name: Node(node) for node in definition.node_def}
        # TensorFlow prunes what neither a result nor an effect needs, and scripts rely on that.
        needed = {_producer(result) for result in self._results} | set(definition.control_ret.values())
        self._order = _in_order(nodes, [name for name, node in nodes.items() if name in needed or node.is_stateful])
        self._uses = Counter([tensor for node in self._order for tensor in node.inputs] + self._results)

    def call(self, inputs: Sequence[Any], visit: Visit, prefix: str, names: Sequence[str]) -> list:
        values = dict(zip(self._arguments, inputs))
        for name, value in zip(names or self._arguments, inputs):
            visit(prefix + name, "Placeholder", [value], [])
        uses = self._uses.copy()
        for node in self._order:
            operands = [values[tensor] for tensor in node.inputs]
            outputs = node.run(operands, visit)
            visit(prefix + node.name, node.op, outputs, operands)
            values.update(pair for pair in zip(node.outputs, outputs) if uses[pair[0]])
            for tensor in node.inputs:
                uses[tensor] -= 1
                if not uses[tensor]:
                    del values[tensor]
        return [values[result] for result in self._results]


class Node:
    def __init__(self, definition: Any) -> None:
        self.name, self.op = definition.name, definition.op
        self.inputs = [tensor for tensor in definition.input if not tensor.startswith("^")]
        self.needs = [_producer(tensor) for tensor in definition.input]
        registered = op_def_registry.get(self.op)
        self._is_function = registered is None
        signature = context.context().get_function_def(self.op).signature if self._is_function else registered
        self.is_stateful = signature.is_stateful
        attributes = {attribute.name: attribute.default_value for attribute in signature.attr}
        attributes.update((name, definition.attr[name]) for name in definition.attr if name in attributes)
        self._attributes = {name: _plain(value) for name, value in attributes.items()}
        self.outputs = [
            f"{self.name}:{argument.name}:{index}"
            for argument in signature.output_arg
            for index in range(self._length(argument))
        ]

    def _length(self, argument: Any) -> int:
        if argument.number_attr:
            return self._attributes[argument.number_attr]
        return len(self._attributes[argument.type_list_attr]) if argument.type_list_attr else 1

    def run(self, inputs: list, visit: Visit) -> list:
        op, attributes = self.op.removeprefix("Stateless"), self._attributes
        if op == "Const":
            value = tensor_util.MakeNdarray(attributes["value"])
            return [constant_op.constant(value, dtypes.as_dtype(attributes["dtype"]))]
        if op in ("PartitionedCall", "StatefulPartitionedCall") or self._is_function:
            return _call(self.op if self._is_function else attributes["f"], inputs, visit)
        if op == "If":
            return _call(attributes["then_branch" if _is_true(inputs[0]) else "else_branch"], inputs[1:], visit)
        if op == "Case":
            branches, index = attributes["branches"], int(inputs[0])
            return _call(branches[index if 0 <= index < len(branches) else -1], inputs[1:], visit)
        if op == "While":
            while _is_true(_call(attributes["cond"], inputs, visit)[0]):
                inputs = _call(attributes["body"], inputs, visit)
            return inputs
        flat = tuple(item for pair in attributes.items() for item in pair)
        return list(execute.execute(self.op.encode(), len(self.outputs), inputs, flat, context.context()) or ())


def _producer(tensor: str) -> str:
    return tensor.lstrip("^").partition(":")[0]


def _is_true(tensor: Any) -> bool:
    return bool(tensor.numpy()) if tensor.shape.rank == 0 else tensor.shape.num_elements() > 0


def _in_order(nodes: dict[str, Node], roots: list[str]) -> list[Node]:
    """The roots and what they need, as near to the order of tracing as their inputs allow."""
    wanted, pending = set(), list(roots)
    while pending:
        name = pending.pop()
        if name in nodes and name not in wanted:
            wanted.add(name)
            pending += nodes[name].needs
    order: dict[str, Node] = {}
    pending = [name for name in reversed(nodes) if name in wanted]
    while pending:
        missing = [name for name in nodes[pending[-1]].needs if name in nodes and name not in order]
        if missing:
            pending += missing
        else:
            name = pending.pop()
            order.setdefault(name, nodes[name])
    return list(order.values())


def _plain(attribute: Any) -> Any:
    """An AttrValue as eager execution takes it."""
    kind = attribute.WhichOneof("value")
    if kind != "list":
        return None if kind is None else _element(kind, getattr(attribute, kind))
    return [_element(field.name, item) for field, items in attribute.list.ListFields() for item in items]


def _element(kind: str, value: Any) -> Any:
    if kind == "shape":
        return None if value.unknown_rank else [None if dim.size < 0 else dim.size for dim in value.dim]
    return value.name if kind == "func" else value
