"""TensorFlow's cache keys as the protocol's trees. Classes go by name, since their modules move between versions."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..values import describe

if TYPE_CHECKING:
    from ..values import EqualityClasses

Node = dict[str, Any]
KERAS_ARGUMENTS = ("x", "y", "sample_weight")
ELEMENT_SPECS = ("DatasetSpec", "IteratorSpec", "OptionalSpec")


class KeyReader:
    """Reads one key."""

    def __init__(self, values: EqualityClasses, keras_step: str = "") -> None:
        self._values = values
        self._is_keras_step = bool(keras_step)
        # Turns false if the tree's tensors are those of an iterator's elements, and so no inputs of the graph.
        self.passes_tensors = True
        # Turns false at any part that can be a supertype of something else.
        self.exact = True

    def tree(self, function_type: Any, context: Any, declared: Any, arguments: Mapping[str, Any]) -> Node:
        """`declared` is the signature as the user wrote it, and `arguments` the values by parameter, where known."""
        declarations = declared.parameters if declared else {}
        rest = next((p.name for p in declarations.values() if p.kind is p.VAR_POSITIONAL), None)
        parameters = []
        for name, parameter in function_type.parameters.items():
            if name in declarations and declarations[name].kind not in (
                parameter.VAR_POSITIONAL,
                parameter.VAR_KEYWORD,
            ):
                passing = declarations[name].kind.name.lower()
            elif declared is None:
                passing = parameter.kind.name.lower()
            elif rest and parameter.kind is parameter.POSITIONAL_ONLY:
                name, passing = f"{rest}[{name.rpartition('_')[2]}]", "var_positional"
            else:
                passing = "var_keyword"
            node = self.node(parameter.type_constraint, arguments.get(name))
            # TensorFlow renames a parameter that starts with an underscore.
            parameters.append(
                {"name": name[4:] if name.startswith("arg__") else name, "passing": passing, "type": node}
            )
        if self._is_keras_step and len(parameters) == 1:
            parameters = self._keras_arguments(parameters[0])
        return {"parameters": parameters, "context": read_context(getattr(context, "context", None))}

    def _keras_arguments(self, parameter: Node) -> list[Node]:
        """A step takes a batch, a list of one batch or an iterator. Its parts go by the names that `fit` has."""
        batch = parameter["type"]
        self.passes_tensors = batch.get("type") != "IteratorSpec"
        if not self.passes_tensors or (batch["kind"] == "list" and len(batch["items"]) == 1):
            batch = batch["items"][0]
        parts = batch["items"] if batch["kind"] == "tuple" else [batch]
        if batch["kind"] in ("list", "record") or len(parts) > len(KERAS_ARGUMENTS):
            return [parameter]
        return [
            parameter | {"name": name, "type": {field: value for field, value in part.items() if field != "step"}}
            for name, part in zip(KERAS_ARGUMENTS, parts)
        ]

    def node(self, kind: Any, value: Any = None) -> Node:
        name = type(kind).__name__
        if not type(kind).__module__.startswith("tensorflow."):
            return self._spec(kind) if hasattr(kind, "_serialize") else self._opaque(kind)
        if name == "TensorSpec":
            node = self._dense("tensor", kind) | {"text": kind.name or ""}
            return node | {"type": "ndarray"} if type(value).__module__ == "numpy" else node
        if name == "VariableSpec":
            text = f"trainable={kind.trainable}, alias {kind.alias_id}"
            return self._dense("variable", kind) | {"text": text, "eq": self._values.id_of(text)}
        if name == "Literal":
            is_nan = kind.value is getattr(inspect.getmodule(kind), "NanMarker", kind)
            return self._values.leaf("literal", float("nan") if is_nan else kind.value)
        if name == "Weakref":
            target = kind._ref()
            if target is None:
                return {"kind": "object", "type": "object", "text": "<dead>", "eq": self._values.fresh_id()}
            return self._values.leaf("object", target)
        if name in ("List", "Tuple"):
            parts = getattr(kind, "components_tuple", kind).components
            values = value if type(value) in (list, tuple) and len(value) == len(parts) else [None] * len(parts)
            return _container(name.lower(), _numbered(map(self.node, parts, values)))
        if name == "Dict":
            entries = value if type(value) is dict else {}
            return _dictionary({key: self.node(part, entries.get(key)) for key, part in kind.mapping.items()})
        if name in ("NamedTuple", "Attrs"):
            named = getattr(kind, "named_attributes", kind)
            steps = (f".{field}" for field in named.attribute_names)
            return self._record(named.type_name, "", zip(steps, map(self.node, named.attributes.components)))
        if name == "CustomNestTraceType":
            return self._flattened(kind, value)
        return self._spec(kind) if hasattr(kind, "_serialize") else self._opaque(kind)

    def _dense(self, kind: str, spec: Any) -> Node:
        self.exact &= spec.shape.is_fully_defined()
        return {
            "kind": kind,
            "dtype": spec.dtype.name,
            "shape": None if spec.shape.rank is None else spec.shape.as_list(),
        }

    def _opaque(self, kind: Any) -> Node:
        self.exact = False
        return self._values.leaf("object", kind)

    def _record(self, name: str, metadata: Any, items: Iterable[tuple[str, Node]]) -> Node:
        text = metadata if isinstance(metadata, str) else describe(metadata)
        return _container("record", items) | {"type": name, "text": text, "eq": self._values.id_of(metadata)}

    def _flattened(self, kind: Any, value: Any) -> Node:
        """A class with `__tf_flatten__`. Its components have no names, unless they line up with its fields."""
        fields = list(getattr(kind.value_type, "__dataclass_fields__", ()))
        if len(fields) == len(kind.components):
            items = [
                (f".{name}", self.node(part, getattr(value, "__dict__", {}).get(name)))
                for name, part in zip(fields, kind.components)
            ]
        else:
            items = _numbered(map(self.node, kind.components))
        return self._record(kind.value_type.__name__, kind.metadata, items)

    def _spec(self, spec: Any) -> Node:
        """The spec of a composite tensor: ragged, sparse, a dataset, an extension type or a distributed value."""
        name = type(spec).__qualname__
        parts = spec._serialize()
        if name in ELEMENT_SPECS:
            return self._record(name, "", [(".element_spec", self._serialized(parts[0]))])
        if isinstance(parts, dict):
            return self._record(name, "", [(f".{field}", self._serialized(part)) for field, part in parts.items()])
        if name in ("RaggedTensorSpec", "SparseTensorSpec"):
            return self._record(name, ", ".join(map(describe, parts[2:])), [("", self._dense("tensor", spec))])
        return self._record(name, "", _numbered(map(self._serialized, parts)))

    def _serialized(self, part: Any) -> Node:
        if hasattr(part, "_serialize") and not isinstance(part, type):
            return self.node(part)
        if isinstance(part, Mapping):
            return _dictionary({key: self._serialized(item) for key, item in part.items()})
        if isinstance(part, (list, tuple)):
            return _container("tuple", _numbered(map(self._serialized, part)))
        self.exact = False
        text = describe(part)
        return {"kind": "literal", "type": type(part).__name__, "text": text, "eq": self._values.id_of(text)}


def _numbered(nodes: Iterable[Node]) -> list[tuple[str, Node]]:
    return [(f"[{index}]", node) for index, node in enumerate(nodes)]


def _container(kind: str, items: Iterable[tuple[str, Node]]) -> Node:
    return {"kind": kind, "items": [node | {"step": step} for step, node in items]}


def _dictionary(entries: dict[Any, Node]) -> Node:
    try:
        keys = sorted(entries)
    except TypeError:
        keys = sorted(entries, key=describe)
    return _container("dict", ((f"[{describe(key)}]", entries[key]) for key in keys))


def read_context(context: Any) -> dict[str, str]:
    found = {}
    devices = [_device_name(function) for function in getattr(context, "device_functions", ())]
    if any(devices):
        found["device"] = ", ".join(filter(None, devices))
    if getattr(context, "in_cross_replica_context", False):
        found["strategy"] = "cross-replica"
    if getattr(context, "colocation_stack", ()):
        found["colocation"] = ", ".join(operation.name for operation in context.colocation_stack)
    if getattr(context, "variable_policy", None) is not None:
        found["saving"] = context.variable_policy.name
    if getattr(context, "xla_context_id", 0):
        found["xla"] = f"{context.xla_context_id:#x}"
    if getattr(context, "parent_graph", None) is not None:
        found["graph"] = describe(context.parent_graph)
    return found


def _device_name(function: Any) -> str:
    if hasattr(function, "_spec"):
        return function._spec.to_string().removeprefix("/job:localhost/replica:0/task:0")
    return "" if function is None else describe(function)


def bind_arguments(declared: Any, args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    """The values that were passed, under the names that they have in a key."""
    try:
        bound = inspect.Signature.bind_partial(declared, *args, **kwargs).arguments
    except TypeError:
        return {}
    arguments = {}
    for name, value in bound.items():
        parameter = declared.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments.update({f"{name}[{index}]": item for index, item in enumerate(value)})
        elif parameter.kind is parameter.VAR_KEYWORD:
            arguments.update(value)
        else:
            arguments[name] = value
    return arguments


def spell(node: Node) -> str:
    """A key's node as it appears in a trace's signature."""
    kind = node["kind"]
    if kind in ("tensor", "variable"):
        shape = node["shape"]
        size = "<unknown>" if shape is None else str(tuple(shape))
        return f"{kind.capitalize()}Spec(shape={size}, dtype=tf.{node['dtype']})"
    if "items" not in node or "length" in node:
        return node["text"]
    if kind == "dict":
        return "{" + ", ".join(f"{item['step'][1:-1]}: {spell(item)}" for item in node["items"]) + "}"
    parts = ", ".join(spell(item) for item in node["items"])
    return f"[{parts}]" if kind == "list" else f"{node.get('type', '')}({parts})"
