"""The trace type of each kind of argument. They form the tree that is a cache key."""

from __future__ import annotations

import collections
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow._impl.native import engine

from . import dtypes, errors, nest
from .specs import CompositeTensor, TensorSpec, VariableSpec
from .tensor_shape import TensorShape
from .trace_type import TraceType

_PLAIN = frozenset((type(None), bool, int, float, str, bytes))
_NAN = object()


class Literal(TraceType):
    """A value that is compared with ==, and kept."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._compared = _NAN if isinstance(value, (float, complex)) and value != value else value
        self._hash = hash(self._compared)

    def placeholder_value(self, placeholder_context: Any) -> Any:
        return list(self.value) if isinstance(self.value, range) else self.value

    def cast(self, value: Any, cast_context: Any) -> Any:
        if not (value != value if self._compared is _NAN else self.value == value):
            raise TypeError(f"{value!r} was given where the trace has {self.value!r} built in")
        return value

    def _is_exact(self) -> bool:
        return True

    def _skeleton(self) -> Hashable:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and self._compared == other._compared

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Literal[{self.value!r}]"


class Weakref(TraceType):
    """An object that is compared with == and not kept alive. Once it has died, nothing equals it."""

    def __init__(self, value: Any) -> None:
        self.reference = weakref.ref(value)
        self._hash = hash(value)
        kind = type(value)
        # An object that may change can come to equal others than those of its first hash.
        self._is_stable = (
            kind.__eq__ is object.__eq__
            or kind in (dtypes.DType, TensorShape, frozenset)
            or isinstance(value, (int, str))
            or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        )

    def placeholder_value(self, placeholder_context: Any) -> Any:
        return self.reference()

    def cast(self, value: Any, cast_context: Any) -> Any:
        if value is not self.reference() and value != self.reference():
            raise TypeError(f"this {type(value).__name__} is not the object that the trace has built in")
        return value

    def _is_exact(self) -> bool:
        return self._is_stable

    def _skeleton(self) -> Hashable:
        return self._hash if self._is_stable else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Weakref):
            return False
        mine, theirs = self.reference(), other.reference()
        return mine is not None and theirs is not None and (mine is theirs or bool(mine == theirs))

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Weakref[{self.reference!r}]"


class Container(TraceType):
    """A list, tuple, dict, named tuple, attrs class or flattenable class."""

    def __init__(self, kind: str, cls: Any, keys: Sequence[Any], items: Sequence[Any], metadata: Any = None) -> None:
        self.kind = kind
        self.cls = cls
        # In the order of flattening, so a dict's are sorted.
        self.keys = tuple(keys)
        self.items = tuple(items)
        # A dict's keys in its own order, or what __tf_flatten__ gave.
        self.metadata = metadata
        name = cls if kind == "flattenable" else cls.__name__ if kind in ("namedtuple", "attrs") else None
        self._outline = kind, name, self.keys, metadata if kind == "flattenable" else None

    def _matches(self, other: Any) -> bool:
        return isinstance(other, Container) and self._outline == other._outline

    def _build(self, make: Callable[[Any], Any], in_own_order: bool = False) -> Any:
        if self.kind == "dict":
            by_key = dict(zip(self.keys, self.items))
            made = {key: make(by_key[key]) for key in (self.metadata if in_own_order else self.keys)}
            return self._assemble([made[key] for key in self.keys])
        return self._assemble([make(item) for item in self.items])

    def _assemble(self, children: list[Any]) -> Any:
        if self.kind == "dict":
            by_key = dict(zip(self.keys, children))
            return self.cls([(key, by_key[key]) for key in self.metadata])
        if self.kind == "flattenable":
            return self.cls.__tf_unflatten__(self.metadata, tuple(children))
        return self.cls(children) if self.kind in ("list", "tuple") else self.cls(*children)

    def children_of(self, value: Any) -> Sequence[Any]:
        return nest.split(value)[1]  # type: ignore[index]

    def is_subtype_of(self, other: Any) -> bool:
        return self._matches(other) and all(a.is_subtype_of(b) for a, b in zip(self.items, other.items))

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Container | None:
        if not all(map(self._matches, others)):
            return None
        items = [item.most_specific_common_supertype([o.items[i] for o in others]) for i, item in enumerate(self.items)]
        if any(item is None for item in items):
            return None
        return Container(self.kind, self.cls, self.keys, items, self.metadata)

    def placeholder_value(self, placeholder_context: Any) -> Any:
        return self._build(lambda item: item.placeholder_value(placeholder_context), in_own_order=True)

    def described(self, describe: Callable[[Any, Any], Any]) -> Any:
        """The container, holding `describe(key, item)` for each item."""
        return self._assemble([describe(key, item) for key, item in zip(self.keys, self.items)])

    def to_tensors(self, value: Any) -> list[Any]:
        return [tensor for item, child in zip(self.items, self.children_of(value)) for tensor in item.to_tensors(child)]

    def from_tensors(self, tensors: Iterator[Any]) -> Any:
        return self._build(lambda item: item.from_tensors(tensors))

    def flatten(self) -> list[Any]:
        return [part for item in self.items for part in item.flatten()]

    def cast(self, value: Any, cast_context: Any) -> Any:
        parts = nest.split(value)
        if self.kind in ("list", "tuple"):
            fits = isinstance(value, self.cls) and len(value) == len(self.items)
        else:
            fits = parts is not None and _container_kind(value) == self.kind and tuple(parts[0]) == self.keys
        if parts is None or not fits:
            raise TypeError(f"this {type(value).__name__} does not have the structure of {self}")
        return self._assemble([item.cast(child, cast_context) for item, child in zip(self.items, parts[1])])

    def _is_exact(self) -> bool:
        return all(item._is_exact() for item in self.items)

    def _skeleton(self) -> Hashable:
        return self.kind, self.keys, tuple(item._skeleton() for item in self.items)

    def __eq__(self, other: Any) -> bool:
        return self._matches(other) and self.items == other.items

    def __hash__(self) -> int:
        try:
            return hash((self._outline, self.items))
        except TypeError:  # Metadata need not be hashable.
            return hash(self.items)

    def __repr__(self) -> str:
        if self.kind in ("list", "tuple"):
            return f"{self.kind.title()}[{', '.join(map(repr, self.items))}]"
        by_key = dict(zip(self.keys, self.items))
        if self.kind == "flattenable":
            return f"CustomNestTraceType [metadata={self.metadata!r}, components={self.items!r}]"
        name, keys = ("Dict", self.metadata) if self.kind == "dict" else (self.cls.__name__, self.keys)
        return f"{name}[{', '.join(f'[{key!r}, {by_key[key]!r}]' for key in keys)}]"


def _container_kind(value: Any) -> str | None:
    if nest.is_flattenable(value):
        return "flattenable"
    if isinstance(value, list):
        return "list"
    if isinstance(value, tuple):
        return "namedtuple" if nest.is_namedtuple(value) else "tuple"
    if isinstance(value, Mapping):
        return "dict"
    return None if nest.attrs_fields(value) is None else "attrs"


class TypeContext:
    """The state of one walk over arguments."""

    def __init__(self) -> None:
        self._aliases: dict[int, int] = {}
        self.saw_spec = False

    def alias_of(self, variable: Any) -> int:
        return self._aliases.setdefault(variable.handle._id, len(self._aliases))


def trace_type_of(value: Any, context: TypeContext) -> Any:
    kind = type(value)
    if kind is engine.EagerTensor or kind is engine.SymbolicTensor:
        return TensorSpec(value.shape, value.dtype)
    if kind in _PLAIN:
        return Literal(value)
    if isinstance(value, engine.VariableBase):
        return VariableSpec(value.shape, value.dtype, value.trainable, context.alias_of(value))
    if isinstance(value, TraceType):
        context.saw_spec = True
        return value
    if hasattr(kind, "__tf_tracing_type__"):
        custom = value.__tf_tracing_type__(context)
        if not isinstance(custom, TraceType):
            raise TypeError(f"__tf_tracing_type__ of {kind.__name__} must return a TraceType")
        return custom
    if isinstance(value, CompositeTensor):
        return value._type_spec
    if isinstance(value, (np.ndarray, np.generic)) and not isinstance(value, (str, bytes)):
        return TensorSpec(value.shape, value.dtype)
    container = _container_kind(value)
    if container is None and hasattr(kind, "__array__") and not isinstance(value, (str, bytes)):  # A pandas column.
        array = np.asarray(value.__array__())
        return TensorSpec(array.shape, array.dtype)
    return _opaque_type(value) if container is None else _container_type(container, value, context)


def _container_type(kind: str, value: Any, context: TypeContext) -> Container:
    keys, children = nest.split(value)  # type: ignore[misc]
    cls, metadata = {"list": list, "tuple": tuple}.get(kind, type(value)), None
    if kind == "flattenable":
        metadata = value.__tf_flatten__()[0]
    elif kind == "dict":
        metadata = tuple(value)
        cls = dict if cls is collections.defaultdict or not issubclass(cls, dict) else cls
    return Container(kind, cls, keys, [trace_type_of(child, context) for child in children], metadata)


def _opaque_type(value: Any) -> TraceType:
    try:
        return Weakref(value) if type(value).__weakrefoffset__ else Literal(value)
    except TypeError:
        raise errors.breaking(
            "unhashable_argument",
            TypeError(
                f"a {type(value).__name__} cannot be an argument of a tf.function, because it is unhashable. Pass "
                "tensors, lists, tuples or dicts, make the class hashable, or give it __tf_flatten__ and "
                "__tf_unflatten__"
            ),
        ) from None


def _describe_argument(value: Any) -> tuple[Any, list[Any]]:
    """For the engine's flat key: the type of an object that it does not know, and the tensors in it."""
    context = TypeContext()
    kind = trace_type_of(value, context)
    if context.saw_spec or type(value) is engine.SymbolicTensor:
        raise TypeError("it has no value")
    return kind, kind.to_tensors(value)


engine.configure(describe_argument=_describe_argument)
