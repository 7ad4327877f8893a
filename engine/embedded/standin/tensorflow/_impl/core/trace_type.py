"""The protocol of the types that select a trace."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from tensorflow._impl.exports import export


@export("types.experimental.TraceType")
class TraceType:
    def is_subtype_of(self, other: Any) -> bool:
        return self == other

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        return self if all(self == other for other in others) else None

    def placeholder_value(self, placeholder_context: Any) -> Any:
        """What the traced body receives."""
        raise NotImplementedError(f"{type(self).__name__} must define placeholder_value")

    def to_tensors(self, value: Any) -> list[Any]:
        """The parts of a value of this type that are inputs of the graph."""
        return []

    def from_tensors(self, tensors: Iterator[Any]) -> Any:
        return self.placeholder_value(PlaceholderContext(None))

    def flatten(self) -> list[Any]:
        return []

    def cast(self, value: Any, cast_context: Any) -> Any:
        """`value` made to fit this type. Raises TypeError when it cannot be."""
        return value

    def _is_exact(self) -> bool:
        """Whether only a type with the same hash can be a subtype, so that a dict finds all that this one serves."""
        return False

    def _skeleton(self) -> Hashable:
        """Equal for any two types that are related or have a common supertype."""
        return None


class PlaceholderContext:
    def __init__(self, graph: Any, given_variables: Sequence[Any] = ()) -> None:
        self.context_graph = graph
        self.naming_scope: str | None = None
        # Both by alias: the variables that the caller passed, and those that the body gets.
        self.given_variables: dict[int | None, Any] = dict(enumerate(given_variables))
        self.variables: dict[int | None, Any] = {}


class CastContext:
    def __init__(self, allow_specs: bool) -> None:
        self.allow_specs = allow_specs
