"""The type of a call, which is the key of the cache, and the cache itself."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from tensorflow._impl.exports import lacks
from tensorflow._impl.native import engine

from .parameters import KEYWORD_ONLY, KIND_NAMES, POSITIONAL_ONLY, VAR_POSITIONAL, Parameter
from .specs import TensorSpec, TypeSpec
from .trace_type import PlaceholderContext
from .value_types import Container


class Slot(NamedTuple):
    """One argument of a call. Each entry of *args and **kwargs has its own."""

    name: str
    kind: int


def slots_of(parameters: Sequence[Parameter], count: int, keywords: Sequence[str]) -> tuple[Slot, ...]:
    """For `count` bound values, of which the last go by `keywords`."""
    slots = [Slot(name, kind) for name, kind, _ in parameters if kind < VAR_POSITIONAL]
    extra = count - len(keywords) - len(slots)
    if extra:
        rest = parameters[len(slots)][0]
        names = [slot.name for slot in slots] + [f"{rest}_{index}" for index in range(extra)]
        slots = [Slot(name, POSITIONAL_ONLY) for name in names]
    return (*slots, *(Slot(name, KEYWORD_ONLY) for name in keywords))


class CallType(NamedTuple):
    slots: tuple[Slot, ...]
    types: tuple[Any, ...]
    # Pairs of name and text: what else, besides the arguments, selects a trace.
    context: tuple[tuple[str, str], ...] = ()

    def is_subtype_of(self, other: CallType) -> bool:
        return all(mine.is_subtype_of(theirs) for mine, theirs in zip(self.types, other.types))

    def generalized_with(self, other: CallType) -> CallType:
        """Unchanged unless every argument has a common supertype."""
        types = tuple(mine.most_specific_common_supertype([theirs]) for mine, theirs in zip(self.types, other.types))
        return self if any(kind is None for kind in types) else self._replace(types=types)

    def family(self) -> Hashable:
        """Related call types have the same."""
        return self.slots, self.context, tuple([kind._skeleton() for kind in self.types])

    def placeholders(self, graph: Any, variables: Sequence[Any]) -> list[Any]:
        context = PlaceholderContext(graph, variables)
        values = []
        for slot, kind in zip(self.slots, self.types):
            context.naming_scope = slot.name if slot.name.isidentifier() else _as_identifier(slot.name)
            values.append(kind.placeholder_value(context))
        return values

    def inputs(self, values: Sequence[Any]) -> list[Any]:
        """The tensors, arrays and variables among the arguments, in the graph's order. A variable is listed once."""
        inputs = []
        variables = set()
        for kind, value in zip(self.types, values):
            for part in kind.to_tensors(value):
                if isinstance(part, engine.VariableBase):
                    if part.handle._id in variables:
                        continue
                    variables.add(part.handle._id)
                inputs.append(part)
        return inputs

    def as_arguments(self, values: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        keywords = {slot.name: value for slot, value in zip(self.slots, values) if slot.kind == KEYWORD_ONLY}
        return tuple(values[: len(values) - len(keywords)]), keywords

    def structured_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.as_arguments([_described(slot.name, kind) for slot, kind in zip(self.slots, self.types)])


def _as_identifier(keyword: str) -> str:
    name = "".join(character if character.isalnum() else "_" for character in keyword)
    return name if name[:1].isalpha() else f"arg_{name}"


def _described(path: str, kind: Any) -> Any:
    if isinstance(kind, Container):
        return kind.described(lambda key, item: _described(f"{path}_{key}", item))
    if isinstance(kind, TensorSpec):
        return TensorSpec(kind.shape, kind.dtype, kind.name or path)
    return kind if isinstance(kind, TypeSpec) or kind.flatten() else kind.placeholder_value(PlaceholderContext(None))


class TypedParameter(NamedTuple):
    name: str
    kind: int
    type_constraint: Any


class FunctionType:
    """What a concrete function takes, gives and has captured."""

    def __init__(self, call: CallType, output: Any, captures: Sequence[Any]) -> None:
        self.parameters = {slot.name: TypedParameter(*slot, kind) for slot, kind in zip(call.slots, call.types)}
        self.output = output
        self.captures = {tensor._id: TensorSpec(tensor.shape, tensor.dtype) for tensor in captures}
        self.flat_inputs = [spec for kind in call.types for spec in kind.flatten()]
        self.flat_outputs = output.flatten()

    def summary(self) -> str:
        parts = [f"{p.name}: {p.type_constraint!r}" for p in self.parameters.values()]
        kinds = [p.kind for p in self.parameters.values()]
        if KEYWORD_ONLY in kinds:
            parts.insert(kinds.index(KEYWORD_ONLY), "*")
        if POSITIONAL_ONLY in kinds:
            parts.insert(kinds.count(POSITIONAL_ONLY), "/")
        return f"({', '.join(parts)}) -> {self.output!r}"

    def details(self) -> str:
        parameters = [f"  {p.name} ({KIND_NAMES[p.kind]}): {p.type_constraint!r}" for p in self.parameters.values()]
        captures = [f"  {key}: {spec!r}" for key, spec in self.captures.items()] or ["  None"]
        return "\n".join(
            ["Input Parameters:", *parameters, "Output Type:", f"  {self.output!r}", "Captures:", *captures]
        )

    __str__ = summary
    __repr__ = details


class TraceCache:
    """A lookup tries the exact type, and then only the traces of its family that are general enough to serve others."""

    def __init__(self) -> None:
        self.traces: dict[CallType, Any] = {}
        self._families: dict[Hashable, list[CallType]] = {}
        self._general: dict[Hashable, list[tuple[CallType, Any]]] = {}

    @property
    def has_general_traces(self) -> bool:
        return bool(self._general)

    def find(self, asked: CallType) -> Any:
        """The most specific trace that accepts the call, or None."""
        found = self.traces.get(asked)
        if found is None and self._general:
            best = None
            for candidate, trace in self._general.get(asked.family(), ()):
                if asked.is_subtype_of(candidate) and (best is None or candidate.is_subtype_of(best)):
                    best, found = candidate, trace
        return found

    def generalize(self, asked: CallType) -> CallType:
        for earlier in self._families.get(asked.family(), ()):
            asked = asked.generalized_with(earlier)
        return asked

    def add(self, traced: CallType, trace: Any, may_be_generalized: bool) -> None:
        self.traces[traced] = trace
        if may_be_generalized:
            self._families.setdefault(traced.family(), []).append(traced)
        if not all(kind._is_exact() for kind in traced.types):
            self._general.setdefault(traced.family(), []).append((traced, trace))


lacks(
    FunctionType,
    "FunctionType",
    "bind bind_partial bind_with_defaults empty flat_captures from_callable from_proto get_default_values "
    "is_supertype_of most_specific_common_subtype pack_output placeholder_arguments replace return_annotation "
    "to_proto unpack_captures unpack_inputs",
)
