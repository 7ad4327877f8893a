"""Variables print, copy, scatter and name themselves as in TensorFlow."""
import copy
import pickle

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


with tf.name_scope("outer"), tf.name_scope("inner") as scope:
    v = tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="w")
print(scope, v, v.trainable, v.shape, v.dtype, tf.is_tensor(v), isinstance(v, tf.Tensor))
print(v.assign_add(tf.ones([2, 2])), v.assign(v * 2, read_value=False))
print(v.scatter_add(tf.IndexedSlices([[1.0, 1.0]], [0])).numpy().tolist())
print(v.scatter_nd_update([[1, 1]], [0.0]).numpy().tolist(), v.sparse_read([1]), v.gather_nd([[0, 1]]))
v[0, 0].assign(9.0)
for other in (copy.deepcopy(v), pickle.loads(pickle.dumps(v)), tf.Variable(v)):
    other.assign_sub(tf.ones([2, 2]))
    print(other.name, other.numpy().tolist(), v.numpy().tolist())
print([row.numpy().tolist() for row in v], np.sum(v), (v == v).numpy().all(), {v.ref(): 1}[v.ref()])
print(tf.Variable(lambda: tf.zeros([1]), shape=tf.TensorShape(None)), tf.Variable("s"), tf.Variable(np.arange(2)))
attempt("hash", lambda: hash(v))
attempt("index", lambda: [1, 2][tf.Variable(1)])
attempt("range", lambda: list(range(tf.constant(2))))


class Lazy:
    v = None

    @tf.function
    def outer(self, x):
        return self.inner(x * 2) + 1

    @tf.function
    def inner(self, x):
        if self.v is None:
            with tf.name_scope("made"):
                self.v = tf.Variable(tf.zeros_like(x), name="v")
        return self.v.assign_add(x)


lazy = Lazy()
print(lazy.outer(tf.constant(1.0)), lazy.outer(tf.constant(1.0)), lazy.v.name)
print(lazy.outer.experimental_get_tracing_count(), lazy.inner.experimental_get_tracing_count())
print(lazy.inner.pretty_printed_concrete_signatures(verbose=False))
made = []


@tf.function
def escaped():
    with tf.init_scope():
        if not made:
            made.append(tf.Variable(7))
    return made[-1] + 1


print(escaped(), len(made), escaped.experimental_get_tracing_count())
state = []


def once(x):
    if not state:
        state.append(tf.Variable(3.0))
    return state[0] * x


f = tf.function(once)
print(f.get_concrete_function(tf.TensorSpec([]))(tf.constant(2.0)), f.experimental_get_tracing_count())
