"""Loops over the rows of tensors: tf.map_fn, tf.vectorized_map, tf.scan, tf.foldl and tf.foldr."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl import autograph
from tensorflow._impl.core.api import (
    FuncGraph,
    TensorShape,
    TensorSpec,
    constant,
    convert_to_tensor,
    executing_eagerly,
    nest,
    scope,
    unique_function_name,
)
from tensorflow._impl.exports import export

from .loops import while_loop
from .structures import as_values, rebuild, tensors_of
from .tensor_array import TensorArray


class _Rows:
    """A nest of tensors that share their first axis, ready to be read row by row."""

    def __init__(self, function: Any, elems: Any) -> None:
        if not callable(function):
            raise TypeError(f"fn must be a function, not {type(function).__name__}.")
        self._structure = elems
        self.tensors = [convert_to_tensor(tensor, name="elem") for tensor in nest.flatten(elems)]
        if not self.tensors or any(tensor.ndim == 0 for tensor in self.tensors):
            raise ValueError("elems must be tensors with a first axis to go along. Note that a list is a nest.")
        known = {tensor.shape[0] for tensor in self.tensors if tensor.ndim} - {None}
        if len(known) > 1:
            raise ValueError(f"All of elems must have as many rows, not {sorted(known)}.")
        self.static_count = known.pop() if known else None
        self.count = tf.shape(self.tensors[0])[0] if self.static_count is None else self.static_count
        self._arrays = [self.new_array(tensor.dtype).unstack(tensor) for tensor in self.tensors]

    def new_array(self, dtype: Any, element_shape: Any = None, infer_shape: bool = True) -> TensorArray:
        return TensorArray(dtype, self.count, element_shape=element_shape, infer_shape=infer_shape)

    def read(self, index: Any) -> Any:
        return nest.pack_sequence_as(self._structure, [array.read(index) for array in self._arrays])

    def stack(self, structure: Any, arrays: list[TensorArray]) -> Any:
        stacked = [array.stack() for array in arrays]
        for tensor in stacked:
            if tensor.ndim:
                tensor.set_shape(TensorShape([self.static_count]).concatenate(tensor.shape[1:]))
        return nest.pack_sequence_as(structure, stacked)


def _write_all(arrays: list[TensorArray], index: Any, values: Any) -> list[TensorArray]:
    return [array.write(index, value) for array, value in zip(arrays, nest.flatten(values))]


@export("map_fn")
def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    signature = dtype if fn_output_signature is None else fn_output_signature
    with scope(name or "map"):
        rows = _Rows(fn, elems)
        if signature is None:
            signature = nest.pack_sequence_as(elems, [tensor.dtype for tensor in rows.tensors])
        start = constant(0)
        results = [
            rows.new_array(spec.dtype, spec.shape, infer_shape)
            if isinstance(spec, TensorSpec)
            else rows.new_array(spec, None, infer_shape)
            for spec in nest.flatten(signature)
        ]

        def step(index: Any, arrays: list[TensorArray]) -> tuple[Any, Any]:
            value = autograph.call_if_enabled(fn, rows.read(index))
            nest.assert_same_structure(signature, value)
            arrays = _write_all(arrays, index, value)
            return index + 1, arrays

        options = {"back_prop": back_prop, "maximum_iterations": rows.count}
        _, results = while_loop(lambda index, _: index < rows.count, step, (start, results), **options)
        return rows.stack(signature, results)


@export("vectorized_map")
def vectorized_map(fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True) -> Any:
    """Gives TensorFlow's results, and traces `fn` once as it does, but runs as a loop."""
    if executing_eagerly():
        return tf.function(lambda values: vectorized_map(fn, values), autograph=False)(as_values(elems))
    elems = as_values(elems)
    tensors = nest.flatten(elems)
    graph = FuncGraph("loop_fn")
    with graph.as_default():
        row = [graph.placeholder(tensor.dtype, tensor.shape[1:], "row") for tensor in tensors]
        result = as_values(autograph.call_if_enabled(fn, nest.pack_sequence_as(elems, row)))
    function = graph.finish(unique_function_name("loop_fn"), row, tensors_of(result))
    # A tensor with one row is broadcast against the others.
    varying = [index for index, tensor in enumerate(tensors) if tensor.shape[:1] != [1]] or list(range(len(tensors)))

    def apply(rows: list[Any]) -> list[Any]:
        chosen = dict(zip(varying, rows))
        arguments = [chosen[index] if index in chosen else tensor[0] for index, tensor in enumerate(tensors)]
        return list(function.call([*arguments, *graph.external_captures]))

    signature = [TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors_of(result)]
    return rebuild(result, map_fn(apply, [tensors[index] for index in varying], fn_output_signature=signature))


def _accumulate(
    fn: Callable[[Any, Any], Any], elems: Any, initializer: Any, reverse: bool, back_prop: bool, keep_all: bool
) -> Any:
    rows = _Rows(fn, elems)
    first, done = (rows.count - 1 if reverse else 0), int(initializer is None)
    carried = rows.read(first) if done else as_values(initializer)
    history = [rows.new_array(value.dtype, value.shape) for value in nest.flatten(carried)] if keep_all else []
    history = _write_all(history, first, carried) if done else history

    def step(index: Any, before: Any, arrays: list[TensorArray]) -> tuple[Any, Any, Any]:
        after = fn(before, rows.read(index))
        nest.assert_same_structure(before, after, check_types=False)
        after = nest.pack_sequence_as(before, nest.flatten(after))
        arrays = _write_all(arrays, index, after)
        return (index - 1 if reverse else index + 1), after, arrays

    _, carried, history = while_loop(
        lambda index, *_: index >= 0 if reverse else index < rows.count,
        step,
        (first - done if reverse else done, carried, history),
        back_prop=back_prop,
        maximum_iterations=rows.count,
    )
    return rows.stack(carried, history) if keep_all else carried


@export("scan")
def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    with scope(name or "scan"):
        return _accumulate(fn, elems, initializer, reverse, back_prop, keep_all=True)


def _fold(default_name: str, reverse: bool) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        with scope(name or default_name):
            return _accumulate(fn, elems, initializer, reverse, back_prop, keep_all=False)

    fold.__name__ = fold.__qualname__ = default_name
    return fold


export("foldl")(_fold("foldl", reverse=False))
export("foldr")(_fold("foldr", reverse=True))
