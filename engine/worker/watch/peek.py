"""Looks inside values without running any of the user's code: no property, `__getattr__` or `__getitem__` of theirs."""

from __future__ import annotations

import collections
import itertools
import types

from ..source.statements import ATTRIBUTE, ITEM
from ..values import PLAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..source.statements import Step

# What a step gives when there is nothing there, or when only running code could tell.
UNKNOWN: Any = object()

VALUE, ARRAY, TENSOR, SYMBOLIC, VARIABLE = "value", "array", "tensor", "symbolic", "variable"
SEQUENCE, MAPPING, SET, MODULE, OBJECT = "sequence", "mapping", "set", "module", "object"
CONTAINERS = (SEQUENCE, MAPPING, SET)

TRUSTED_PACKAGES = (
    "builtins",
    "collections",
    "numpy",
    "tensorflow",
    "keras",
    "tf_keras",
    "wrapt",
    "_wrappers",
    "_tfscope_engine",
)
FIELD_DESCRIPTORS = (types.MemberDescriptorType, type(vars(collections.namedtuple("Row", "field"))["field"]))
LAYOUT_ATTRIBUTES = ("shape", "dtype", "ndim", "size")
# Freezing a layer changes these, and a graph goes on training what it was traced with.
TRAINABLE_LISTS = ("trainable_variables", "trainable_weights")

_sorts: dict[type, str] = dict.fromkeys(PLAIN, VALUE)


def sort_of(value: Any) -> str:
    sort = _sorts.get(type(value))
    if sort is None:
        sort = _sorts[type(value)] = _classify(value)
    return sort


def _classify(value: Any) -> str:
    kind = type(value)
    names = {base.__name__ for base in kind.__mro__ if is_trusted(base)}
    if "module" in names:
        return MODULE
    if any("Variable" in name for name in names):
        return VARIABLE
    if "Tensor" in names or "EagerTensor" in names:
        return TENSOR if "EagerTensor" in kind.__name__ else SYMBOLIC
    if names & {"generic", "DType", "dtype", "TensorShape"} and is_trusted(kind):
        return VALUE
    for base in kind.__mro__:
        if not is_trusted(base) and any(name in vars(base) for name in ("__getitem__", "__iter__", "__len__")):
            return OBJECT
    if "ndarray" in names:
        return ARRAY
    # TensorFlow wraps the containers in a module's attributes in proxies, which only isinstance sees through.
    seen_as = value.__class__ if is_trusted(kind) else kind
    for sort, bases in ((SEQUENCE, (list, tuple, collections.deque)), (MAPPING, dict), (SET, (set, frozenset))):
        if issubclass(seen_as, bases):
            return sort
    return OBJECT


def is_trusted(kind: type) -> bool:
    package = str(type.__getattribute__(kind, "__module__")).partition(".")[0]
    return package in TRUSTED_PACKAGES


def take(value: Any, step: Step) -> Any:
    how, key = step
    if how is ATTRIBUTE:
        return _attribute(value, key)
    sort = sort_of(value)
    if how is not ITEM:
        return len(value) if sort in CONTAINERS or (_is_dense(sort) and len(value.shape)) else UNKNOWN
    if sort is MAPPING:
        return value[key] if key in value else UNKNOWN
    if type(key) is int and (sort is SEQUENCE or sort is ARRAY and value.ndim == 1):
        return value[key] if -len(value) <= key < len(value) else UNKNOWN
    return UNKNOWN


def _is_dense(sort: str) -> bool:
    return sort is ARRAY or sort is TENSOR


def has_own_attribute(value: Any, name: str) -> bool:
    """Whether it is in the `__dict__` of this very object or class."""
    try:
        return name in object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return False


def _attribute(value: Any, name: str) -> Any:
    is_class = issubclass(type(value), type)
    if not is_class:
        try:
            return object.__getattribute__(value, "__dict__")[name]
        except (AttributeError, KeyError, TypeError):
            pass
    if name in LAYOUT_ATTRIBUTES and _is_dense(sort_of(value)):
        return getattr(value, name, UNKNOWN)
    for base in value.__mro__ if is_class else type(value).__mro__:
        found = vars(base).get(name, UNKNOWN)
        if found is UNKNOWN:
            continue
        if not is_class and (type(found) in FIELD_DESCRIPTORS or name in TRAINABLE_LISTS and is_trusted(base)):
            try:
                return found.__get__(value)
            except (AttributeError, ValueError):  # An empty slot, or a model that is not built.
                return UNKNOWN
        return UNKNOWN if hasattr(type(found), "__get__") else found
    return take(value, (ITEM, name)) if sort_of(value) is MAPPING else UNKNOWN


def items_of(container: Any, limit: int) -> list[tuple[Any, Any]]:
    """The first keys and values of a container. A set has no keys, and is numbered like a sequence."""
    pairs = ((key, container[key]) for key in container) if sort_of(container) is MAPPING else enumerate(container)
    return list(itertools.islice(pairs, limit))


def leaves_of(value: Any, depth: int = 3) -> Iterator[Any]:
    """The value, or what it holds. Of a long sequence only the end, which is where things are added."""
    sort = sort_of(value)
    if sort not in CONTAINERS:
        yield value
    elif depth:
        items = list(itertools.islice(reversed(value), 16)) if sort is SEQUENCE else None
        for item in items if items is not None else (item for _, item in items_of(value, 64)):
            yield from leaves_of(item, depth - 1)
