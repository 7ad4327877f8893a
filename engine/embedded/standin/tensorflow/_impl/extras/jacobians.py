"""Jacobians, as one backward pass for each element of the target."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorflow._impl.core.tracing import graph_input
from tensorflow._impl.exports import ROOT as tf

# A graph gets a loop where it would otherwise need more copies of the backward pass than this.
MAX_UNROLLED_PASSES = 16


def _stacked_gradients(tape: Any, target: Any, sources: list[Any], count: Any, seed: Callable[[Any], Any]) -> list[Any]:
    """For each source, None or its gradients under `seed(0)` to `seed(count - 1)`, stacked."""
    handles = [graph_input(source) for source in sources]

    def gradients(index: Any) -> list[Any]:
        found = tape.gradient([target], [seed(index)], handles, False)
        return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in found]

    first = gradients(0)
    connected = [i for i, gradient in enumerate(first) if gradient is not None]
    if isinstance(count, int) and (tf.executing_eagerly() or count <= MAX_UNROLLED_PASSES):
        rows = [first, *map(gradients, range(1, count))]
        stacks = [tf.stack([row[i] for row in rows])[:count] for i in connected]
    elif connected:
        stacks = tf.map_fn(
            tf.autograph.experimental.do_not_convert(lambda index: [g for g in gradients(index) if g is not None]),
            tf.range(count),
            fn_output_signature=[first[i].dtype for i in connected],
        )
    else:
        stacks = []
    by_source = dict(zip(connected, stacks))
    return [by_source.get(i) for i in range(len(sources))]


def _shaped(tensor: Any, head: Any, tail: Any, skipped: int = 0) -> Any:
    """`tensor` under the shape of `head` followed by that of `tail`, less its first `skipped` axes."""
    result = tf.reshape(tensor, tf.concat([tf.shape(head), tf.shape(tail)[skipped:]], 0))
    result.set_shape(head.shape + tail.shape[skipped:])
    return result


def jacobian(tape: Any, target: Any, sources: list[Any], fills_unconnected: bool) -> list[Any]:
    count = target.shape.num_elements()
    count = tf.size(target) if count is None else count

    def seed(index: Any) -> Any:
        return tf.reshape(tf.cast(tf.range(count) == index, target.dtype), tf.shape(target))

    results = []
    for source, stack in zip(sources, _stacked_gradients(tape, target, sources, count, seed)):
        if stack is None and fills_unconnected:
            stack = tf.zeros([count, tf.size(source)], source.dtype)
        results.append(None if stack is None else _shaped(stack, target, source))
    return results


def batch_jacobian(tape: Any, target: Any, source: Any) -> Any:
    shapes = target.shape.with_rank_at_least(2), source.shape.with_rank_at_least(2)
    if not shapes[0][:1].is_compatible_with(shapes[1][:1]):
        raise ValueError(
            f"the target and the source must share their first dimension, but are {shapes[0]} and {shapes[1]}"
        )
    batch = tf.shape(target)[0]
    count = target.shape[1:].num_elements()
    count = tf.reduce_prod(tf.shape(target)[1:]) if count is None else count

    def seed(index: Any) -> Any:
        return tf.reshape(tf.tile(tf.cast(tf.range(count) == index, target.dtype), [batch]), tf.shape(target))

    (stack,) = _stacked_gradients(tape, target, [source], count, seed)
    width = tf.reduce_prod(tf.shape(source)[1:])
    if stack is None:
        return _shaped(tf.zeros([batch, count, width], source.dtype), target, source, 1)
    return _shaped(tf.transpose(tf.reshape(stack, [count, batch, width]), [1, 0, 2]), target, source, 1)
