"""Locals and nodes, as a step reports them. Nothing here runs the user's code."""

from __future__ import annotations

import itertools
from collections import deque
from typing import TYPE_CHECKING, Any

from ..values import PLAIN, describe, spelled

if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_ITEMS = 8
MAX_SHOWN_ELEMENTS = 4


def shape_text(dimensions: Any) -> str:
    if dimensions is None:
        return "unknown rank"
    sizes = ["?" if size is None else str(size) for size in dimensions]
    return "scalar" if not sizes else f"[{sizes[0]}]" if len(sizes) == 1 else "×".join(sizes)


def static_shape(tensor: Any) -> str:
    return shape_text(None if tensor.shape.rank is None else tensor.shape.as_list())


def _type_text(tensor: Any) -> str:
    return f"{tensor.dtype.name} {static_shape(tensor)}"


def _items(value: Any) -> list[tuple[str, Any]]:
    kind = type(value)
    if issubclass(kind, dict):
        return [(f"[{describe(key)}]", item) for key, item in itertools.islice(dict.items(value), MAX_ITEMS)]
    for base in (list, tuple):
        if issubclass(kind, base):
            items = itertools.islice(base.__iter__(value), MAX_ITEMS)
            return [(f"[{index}]", item) for index, item in enumerate(items)]
    if hasattr(kind, "__dataclass_fields__"):
        return [
            (f".{name}", item) for name, item in itertools.islice(getattr(value, "__dict__", {}).items(), MAX_ITEMS)
        ]
    return []


def python_text(value: Any) -> str:
    kind = type(value)
    if kind in (list, dict, set, deque):
        items = list(itertools.islice(value.values() if kind is dict else value, MAX_ITEMS + 1))
        keys = list(itertools.islice(value, MAX_ITEMS + 1))
        if len(items) <= MAX_ITEMS and all(type(each) in PLAIN for each in items + keys):
            return spelled(value)[:200]
        return f"{kind.__name__} of {len(value)}"
    if kind.__name__ == "ndarray":
        return f"ndarray {value.dtype} {shape_text(value.shape)}"
    return describe(value)


def local_rows(tf: Any, name: str, value: Any, depth: int = 0) -> Iterator[list[str]]:
    """Rows of [name, kind, text, node], with the tensors inside a container after it."""
    kind = type(value)
    if issubclass(kind, tf.Variable):
        yield [name, "variable", _type_text(value), ""]
    elif kind.__name__ == "EagerTensor":
        yield [name, "eager", _type_text(value), ""]
    elif issubclass(kind, tf.Tensor):
        yield [name, "symbolic", _type_text(value), value.op.name]
    elif not kind.__name__.startswith("Undefined"):
        items = _items(value) if depth < 2 else []
        inner = [row for step, item in items for row in local_rows(tf, name + step, item, depth + 1)]
        if all(row[1] == "python" for row in inner):
            yield [name, "python", python_text(value), ""]
        else:
            yield [
                name,
                "container",
                f"{kind.__name__} of {len(value)}" if kind in (list, tuple, dict) else kind.__name__,
                "",
            ]
            yield from inner


def node_fields(tf: Any, operation: Any) -> dict[str, Any]:
    fields = {
        "name": operation.name,
        "op": operation.type,
        "inputs": [tensor.op.name for tensor in operation.inputs],
        "after": [other.name for other in operation.control_inputs],
    }
    if operation.outputs:
        output = operation.outputs[0]
        fields.update(dtype=output.dtype.name, shape=static_shape(output))
        if operation.type == "Const" and output.shape.num_elements() <= MAX_SHOWN_ELEMENTS:
            value = tf.get_static_value(output)
            fields["value"] = "" if value is None else " ".join(str(value).split())
    return fields
