"""The elements, specs and sizes of the common transformations, and their errors."""

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


D = tf.data.Dataset


def show(label, make):
    attempt(label, lambda: (make().element_spec, int(make().cardinality()), [plain(e) for e in make().take(12)]))


def lengths():
    for n in (1, 3, 2, 5, 1):
        yield list(range(n)), n


def failing():
    yield 1
    raise KeyError("gone")


spec = (tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32))
ragged = lambda: D.from_generator(lengths, output_signature=spec)
offset = tf.Variable(10, dtype=tf.int64)
show("tensors", lambda: D.from_tensors(([1, 2], {"a": "x"})))
show("range", lambda: D.range(5, 0, -2, output_type=tf.float32))
show("skip", lambda: D.range(5).skip(3).concatenate(D.range(2)))
show("shard", lambda: D.range(8).shard(3, 1))
show("endless", lambda: D.range(2).repeat())
show("empty repeat", lambda: D.range(0).repeat())
show("zip", lambda: D.zip({"a": D.range(2), "b": D.range(5).batch(2)}))
show("enumerate", lambda: D.range(3, 5).enumerate(1))
show("unbatch", lambda: D.from_tensor_slices([[1, 2], [3, 4]]).unbatch().filter(lambda v: v > 1))
show("list result", lambda: D.range(2).map(lambda v: [v, v + offset]))
show("parallel", lambda: D.range(7).map(lambda v: v * v, num_parallel_calls=3).prefetch(tf.data.AUTOTUNE).cache())
show("flat map", lambda: D.range(4).flat_map(D.range))
show("interleave", lambda: D.range(1, 5).interleave(lambda v: D.from_tensors(v).repeat(v), 2, 2))
show("window", lambda: D.range(7).window(3, 2, drop_remainder=True).flat_map(lambda w: w.batch(3)))
show("scan", lambda: D.range(4).scan(tf.constant(0, tf.int64), lambda s, v: (s + v, s)).take_while(lambda v: v < 3))
show("generator", ragged)
show("old generator", lambda: D.from_generator(range, tf.int64, args=[3]))
show("padded", lambda: ragged().padded_batch(2))
show("padded to", lambda: ragged().padded_batch(2, ([5], []), (-1, 0), drop_remainder=True))
show("too long", lambda: ragged().padded_batch(2, ([2], [])))
show("uneven batch", lambda: ragged().batch(2))
show(
    "buckets",
    lambda: ragged().bucket_by_sequence_length(lambda v, n: n, [3, 6], [2, 2, 2], pad_to_bucket_boundary=True),
)
show("bad shape", lambda: D.from_generator(lengths, output_signature=(tf.TensorSpec([1], tf.int32), spec[1])))
show("raises", lambda: D.from_generator(failing, output_signature=spec[1]).prefetch(1))
show("no batch", lambda: D.range(3).batch(0))
show("int filter", lambda: D.range(3).filter(lambda v: v))
show("mixed", lambda: D.range(3).concatenate(D.from_tensors(1.0)))
show("scalar slices", lambda: D.from_tensor_slices(1))
attempt("no length", lambda: len(ragged()))
attempt("single", lambda: plain(D.range(3).batch(3).get_single_element()))
attempt("growing state", lambda: plain(D.range(3).reduce(tf.zeros([0], tf.int64), lambda s, v: tf.concat([s, [v]], 0))))

shuffled = D.range(50).shuffle(50, seed=3)
first, second = ([int(v) for v in shuffled] for _ in range(2))
print(sorted(first) == list(range(50)), first != second, first == [int(v) for v in D.range(50).shuffle(50, seed=3)])
iterator = iter(D.range(1))
print([bool(iterator.get_next_as_optional().has_value()) for _ in range(2)])
