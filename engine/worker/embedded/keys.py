"""The engine's cache keys as the protocol's trees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tensorflow._impl.core import nest
from tensorflow._impl.core.parameters import KEYWORD_ONLY, KIND_NAMES, VAR_KEYWORD, VAR_POSITIONAL
from tensorflow._impl.core.specs import TensorSpec, TypeSpec, VariableSpec
from tensorflow._impl.core.value_types import Container, Literal, Weakref

from ..values import describe

if TYPE_CHECKING:
    from ..values import EqualityClasses

Node = dict[str, Any]


def key_tree(call: Any, declared: Sequence[Any], values: Sequence[Any], classes: EqualityClasses) -> Node:
    """`declared` are the parameters as the user wrote them, and `values` the arguments, where they are known."""
    kinds = {name: kind for name, kind, _ in declared if kind not in (VAR_POSITIONAL, VAR_KEYWORD)}
    reader = _Reader(classes)
    parameters = []
    for (name, kind), argument_type, value in zip(call.slots, call.types, values or [None] * len(call.slots)):
        if name in kinds:
            kind = kinds[name]
        elif declared and kind == KEYWORD_ONLY:
            kind = VAR_KEYWORD
        elif declared:
            name, kind = "{}[{}]".format(*name.rsplit("_", 1)), VAR_POSITIONAL
        parameters.append(
            {"name": name, "passing": KIND_NAMES[kind].lower(), "type": reader.node(argument_type, value)}
        )
    return {"parameters": parameters, "context": dict(call.context)}


class _Reader:
    def __init__(self, classes: EqualityClasses) -> None:
        self._classes = classes

    def node(self, kind: Any, value: Any = None) -> Node:
        if isinstance(kind, TensorSpec):
            node = {"kind": "tensor", "dtype": kind.dtype.name, "shape": kind.shape._dims, "text": kind.name or ""}
            return node | {"type": "ndarray"} if type(value).__module__ == "numpy" else node
        if isinstance(kind, Literal):
            return self._classes.leaf("literal", kind.value)
        if isinstance(kind, Weakref):
            return self._classes.leaf("object", kind.reference())
        if isinstance(kind, VariableSpec):
            text = f"trainable={kind.trainable}, alias {kind.alias_id}"
            node = {"kind": "variable", "dtype": kind.dtype.name, "shape": kind.shape._dims, "text": text}
            return node | {"eq": self._classes.id_of(text)}
        if isinstance(kind, Container):
            return self._container(kind, value)
        return self._spec(kind) if isinstance(kind, TypeSpec) else self._classes.leaf("object", kind)

    def _container(self, container: Container, value: Any) -> Node:
        children = [None] * len(container.items) if value is None else container.children_of(value)
        items = list(map(self.node, container.items, children))
        steps = [f"[{describe(key)}]" for key in container.keys]
        if container.kind in ("list", "tuple", "dict"):
            return _with_steps(container.kind, zip(steps, items))
        if container.kind != "flattenable":
            return self._record(container.cls.__name__, "", zip((f".{key}" for key in container.keys), items))
        # Components have no names, but they can be told by the fields that hold them.
        fields = getattr(value, "__dict__", {})
        for index, child in enumerate(children):
            holders = [f".{name}" for name, held in fields.items() if held is child and f".{name}" not in steps]
            steps[index] = holders[0] if holders else steps[index]
        return self._record(container.cls.__name__, container.metadata, zip(steps, items))

    def _record(self, name: str, metadata: Any, items: Iterable[tuple[str, Node]]) -> Node:
        text = metadata if isinstance(metadata, str) else describe(metadata)
        return _with_steps("record", items) | {"type": name, "text": text, "eq": self._classes.id_of(metadata)}

    def _spec(self, spec: Any) -> Node:
        if hasattr(spec, "element_spec"):
            items = [(".element_spec", self._serialized(spec.element_spec))]
        elif hasattr(spec, "_values"):
            items = [(f".{name}", self._serialized(part)) for name, part in spec._values().items()]
        else:
            items = [(f"[{index}]", self._serialized(part)) for index, part in enumerate(spec._serialize())]
        return self._record(type(spec).__qualname__, "", items)

    def _serialized(self, part: Any) -> Node:
        if isinstance(part, TypeSpec):
            return self.node(part)
        parts = nest.split(part)
        if parts is None:
            text = describe(part)
            return {"kind": "literal", "type": type(part).__name__, "text": text, "eq": self._classes.id_of(text)}
        items = ((f"[{describe(key)}]", self._serialized(child)) for key, child in zip(*parts))
        return _with_steps("dict" if isinstance(part, dict) else "tuple", items)


def _with_steps(kind: str, items: Iterable[tuple[str, Node]]) -> Node:
    return {"kind": kind, "items": [node | {"step": step} for step, node in items]}
