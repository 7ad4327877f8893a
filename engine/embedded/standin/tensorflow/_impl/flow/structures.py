"""Takes nests of tensors and composite values apart for a body or a dataset, and puts them together again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tensorflow._impl.core.api import CompositeTensor, TensorSpec, TypeSpec, Variable, convert_to_tensor, nest


def is_composite(value: Any) -> bool:
    return isinstance(value, CompositeTensor) and not isinstance(value, Variable)


def as_value(leaf: Any) -> Any:
    return leaf if leaf is None or is_composite(leaf) else convert_to_tensor(leaf)


def as_values(structure: Any) -> Any:
    """Leaves become tensors, but for None and composite values. Variables are read."""
    return nest.map_structure(as_value, structure)


def tensors_of(values: Any) -> list[Any]:
    return [tensor for tensor in nest.flatten(values, expand_composites=True) if tensor is not None]


def spec_of(values: Any) -> Any:
    def describe(leaf: Any) -> Any:
        return leaf._type_spec if is_composite(leaf) else None if leaf is None else TensorSpec(leaf.shape, leaf.dtype)

    return nest.map_structure(describe, values)


def tensor_specs_of(specs: Any) -> list[Any]:
    flat = []
    for spec in nest.flatten(specs):
        if isinstance(spec, TensorSpec):
            flat.append(spec)
        elif spec is not None:
            flat += tensor_specs_of(spec._component_specs)
    return flat


def rebuild(template: Any, tensors: Iterable[Any]) -> Any:
    """The inverse of tensors_of(). The template holds values or specs. Tensors that are left over are ignored."""
    remaining = iter(tensors)
    return nest.map_structure(lambda leaf: _rebuild_leaf(leaf, remaining), template)


def _rebuild_leaf(leaf: Any, remaining: Iterator[Any]) -> Any:
    if hasattr(leaf, "_with_flow"):  # A TensorArray knows more than its spec says.
        return leaf._with_flow(next(remaining))
    if is_composite(leaf):
        leaf = leaf._type_spec
    if isinstance(leaf, TypeSpec) and not isinstance(leaf, TensorSpec):
        return leaf._from_components(rebuild(leaf._component_specs, remaining))
    return None if leaf is None else next(remaining)
