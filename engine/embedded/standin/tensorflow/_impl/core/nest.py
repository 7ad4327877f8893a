"""tf.nest. Every operation is built on `split`, which knows the kinds of container."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

import numpy as np

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

_LEAVES = frozenset((engine.EagerTensor, engine.SymbolicTensor, int, float, bool, str, bytes, type(None), np.ndarray))


def is_namedtuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def is_flattenable(value: Any) -> bool:
    return hasattr(type(value), "__tf_flatten__") and hasattr(type(value), "__tf_unflatten__")


def attrs_fields(value: Any) -> list[str] | None:
    fields = getattr(type(value), "__attrs_attrs__", None)
    return None if fields is None else [field.name for field in fields]


def sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError("the keys of a dict that holds tensors must be sortable") from None


def split(value: Any, expand: bool = False) -> tuple[Sequence[Any], Sequence[Any]] | None:
    """The keys and children of a container, in the order of flattening. None for a leaf."""
    kind = type(value)
    if kind in _LEAVES:
        return None
    if kind is list or kind is tuple:
        return range(len(value)), value
    if is_flattenable(value):
        children = value.__tf_flatten__()[1]
        return range(len(children)), children
    if kind is dict or isinstance(value, Mapping):
        keys = sorted_keys(value)
        return keys, [value[key] for key in keys]
    if is_namedtuple(value):
        return value._fields, value
    if isinstance(value, (Sequence, MappingView)) and not isinstance(value, (str, bytes, bytearray)):
        return range(len(value)), list(value)  # type: ignore[arg-type]
    fields = attrs_fields(value)
    if fields is not None:
        return fields, [getattr(value, field) for field in fields]
    if expand and hasattr(kind, "_expanded"):
        components = value._expanded()
        return None if components is value else (range(1), [components])
    return None


def _rebuild(like: Any, keys: Sequence[Any], children: list[Any]) -> Any:
    kind = type(like)
    if kind is list or isinstance(like, (MappingView, range)):
        return children
    if is_flattenable(like):
        return kind.__tf_unflatten__(like.__tf_flatten__()[0], tuple(children))
    if isinstance(like, Mapping):
        by_key = dict(zip(keys, children))
        items = [(key, by_key[key]) for key in like]
        return kind(like.default_factory, items) if isinstance(like, collections.defaultdict) else kind(items)
    if hasattr(kind, "_expanded"):
        return like._contracted(children[0])
    return kind(*children) if is_namedtuple(like) or attrs_fields(like) is not None else kind(children)


@export("nest.is_nested")
def is_nested(seq: Any) -> bool:
    return isinstance(seq, Mapping) or split(seq) is not None


@export("nest.flatten")
def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    parts = split(structure, expand_composites)
    if parts is None:
        return [structure]
    leaves = []
    for child in parts[1]:
        if type(child) in _LEAVES:
            leaves.append(child)
        else:
            leaves += flatten(child, expand_composites)
    return leaves


def flatten_with_paths(structure: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    parts = split(structure)
    if parts is None:
        yield path, structure
    else:
        for key, child in zip(*parts):
            yield from flatten_with_paths(child, (*path, key))


def map_leaves(function: Callable[[Any], Any], structure: Any, expand: bool = False) -> Any:
    parts = split(structure, expand)
    if parts is None:
        return function(structure)
    return _rebuild(structure, parts[0], [map_leaves(function, child, expand) for child in parts[1]])


@export("nest.pack_sequence_as")
def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    if not is_nested(flat_sequence) and not isinstance(flat_sequence, np.ndarray):
        raise TypeError(f"the leaves must be given as a sequence, not as {type(flat_sequence).__name__}")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(f"the structure has {count} leaves, but {len(flat_sequence)} were given")
    leaves = iter(flat_sequence)
    return map_leaves(lambda _: next(leaves), structure, expand_composites)


@export("nest.map_structure")
def map_structure(
    func: Any, *structure: Any, check_types: bool = True, expand_composites: bool = False, **rest: Any
) -> Any:
    if not callable(func):
        raise TypeError(f"map_structure needs a function, not {func!r}")
    if not structure or rest:
        raise ValueError("map_structure takes one or more structures, check_types and expand_composites")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    others = [iter(flatten(other, expand_composites)) for other in structure[1:]]
    return map_leaves(lambda leaf: func(leaf, *map(next, others)), structure[0], expand_composites)


def _same_container(a: Any, b: Any) -> bool:
    if is_namedtuple(a) and is_namedtuple(b):
        return type(a).__name__ == type(b).__name__ and a._fields == b._fields
    if hasattr(type(a), "_expanded") and hasattr(type(b), "_expanded"):
        return getattr(a, "_type_spec", a).value_type is getattr(b, "_type_spec", b).value_type
    return type(a) is type(b) or any(isinstance(a, kind) and isinstance(b, kind) for kind in (list, Mapping))


@export("nest.assert_same_structure")
def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    def compare(a: Any, b: Any, path: str) -> None:
        first, second = split(a, expand_composites), split(b, expand_composites)
        if first is None and second is None:
            return
        difference = f"the structures differ{path and ' at '}{path}: one has {type(a).__name__}"
        if first is None or second is None:
            raise ValueError(f"{difference} and the other {type(b).__name__}")
        if check_types and not _same_container(a, b):
            raise TypeError(f"{difference} and the other {type(b).__name__}")
        if len(first[0]) != len(second[0]) or (check_types and list(first[0]) != list(second[0])):
            raise ValueError(f"{difference} with the keys {list(first[0])} and the other has {list(second[0])}")
        for key, left, right in zip(first[0], first[1], second[1]):
            compare(left, right, f"{path}[{key!r}]")

    compare(nest1, nest2, "")
