"""What Python's builtins mean for tensors and datasets in converted code."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import Tensor, Variable

TENSORS: Any = (Tensor, Variable)

OVERLOADS: dict[int, Callable[..., Any]] = {}  # By the id of the builtin.


def _overloads(builtin: Callable[..., Any], applies: Callable[..., bool]) -> Callable[[Any], Any]:
    def register(staged: Callable[..., Any]) -> Callable[..., Any]:
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            return (staged if args and applies(*args) else builtin)(*args, **kwargs)

        OVERLOADS[id(builtin)] = dispatch
        return staged

    return register


def staging_kind(value: Any) -> str | None:
    """Classes of tf.data and TensorArray name themselves, so that asking does not import them."""
    return getattr(type(value), "_staging_kind", None)


def _is_tensor(value: Any, *_: Any) -> bool:
    return isinstance(value, TENSORS)


def _is_dataset(value: Any, *_: Any) -> bool:
    return staging_kind(value) == "dataset"


@_overloads(len, lambda value, *_: _is_tensor(value) or staging_kind(value) in ("array", "dataset"))
def length(value: Any) -> Any:
    if staging_kind(value) == "array":
        return value.size()
    if _is_dataset(value):
        count = value.cardinality()
        tf.debugging.Assert(count >= 0, ["len() needs a dataset whose size is known and finite"])
        return count
    if value.shape.rank == 0:
        raise ValueError("len() needs a tensor with at least one axis, and this one is a scalar")
    if value.shape.rank is not None and value.shape[0] is not None:
        return value.shape[0]
    return tf.shape(value)[0]


@_overloads(range, lambda *bounds: any(isinstance(bound, TENSORS) for bound in bounds))
def _range(*bounds: Any) -> Any:
    # tf.range rejects a limit below the start, where Python's gives nothing.
    if len(bounds) == 1:
        return tf.range(tf.maximum(bounds[0], 0))
    if len(bounds) == 2:
        return tf.range(bounds[0], tf.maximum(*bounds))
    return tf.range(*bounds)


@_overloads(int, _is_tensor)
def _int(value: Any, base: int = 10) -> Any:
    if base != 10:
        raise NotImplementedError(f"int() of a tensor works in base 10 only, not {base}")
    return _number(value, tf.int32)


@_overloads(float, _is_tensor)
def _float(value: Any) -> Any:
    return _number(value, tf.float32)


def _number(value: Any, dtype: Any) -> Any:
    return tf.strings.to_number(value, dtype) if value.dtype == tf.string else tf.cast(value, dtype)


@_overloads(abs, _is_dataset)
def _abs(dataset: Any) -> Any:
    return dataset.map(lambda *parts: tf.nest.map_structure(tf.abs, parts if len(parts) > 1 else parts[0]))


@_overloads(sorted, _is_tensor)
def _sorted(values: Any, key: Any = None, reverse: Any = None) -> Any:
    # As in TensorFlow, any value of `reverse` reverses, False too.
    direction = "ASCENDING" if reverse is None else "DESCENDING"
    keys = values if key is None else tf.vectorized_map(key, values)
    if keys.shape.rank not in (1, None):
        raise ValueError("sorted() of a tensor needs one scalar key for each element")
    return tf.gather(values, tf.argsort(keys, direction=direction))


@_overloads(enumerate, _is_dataset)
def _enumerate(dataset: Any, start: int = 0) -> Any:
    return dataset.enumerate(start)


@_overloads(zip, lambda *sequences: all(map(_is_dataset, sequences)))
def _zip(*datasets: Any, strict: bool = False) -> Any:
    if strict:
        raise ValueError("zip() of datasets cannot be strict")
    return tf.data.Dataset.zip(datasets)


@_overloads(map, lambda _, *sequences: bool(sequences) and all(map(_is_dataset, sequences)))
def _map(function: Any, *datasets: Any) -> Any:
    return tf.data.Dataset.zip(datasets).map(function)


@_overloads(filter, lambda _, *sequences: bool(sequences) and _is_dataset(sequences[0]))
def _filter(predicate: Any, dataset: Any) -> Any:
    return dataset.filter(predicate)


@_overloads(any, _is_dataset)
def _any(dataset: Any) -> Any:
    return dataset.filter(lambda flag: flag).take(1).reduce(False, lambda _, flag: flag)


@_overloads(all, _is_dataset)
def _all(dataset: Any) -> Any:
    return dataset.filter(tf.logical_not).take(1).reduce(True, lambda _, flag: flag)
