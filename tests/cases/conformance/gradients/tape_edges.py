"""Tapes on unusual targets, sources and nestings."""

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


x, v = tf.constant([1.0, 2.0]), tf.Variable([3.0, 4.0])


def values(gradients):
    return tf.nest.map_structure(lambda g: None if g is None else np.round(g.numpy(), 4).tolist(), gradients)


with tf.GradientTape(persistent=True) as tape:
    tape.watch(x)
    y = tf.function(lambda x: (x**3 * v, tf.exp(v)))(x)
    first = tape.gradient(y[0], x)
print(values(tape.gradient(first, [x, v])), values(tape.gradient(y[1], [x, v])))
print(values(tape.gradient(x, x)), values(tape.gradient(v, v)), values(tape.gradient(tf.ones([]), x)))
print([w.name for w in tape.watched_variables()])
attempt("python source", lambda: tape.gradient(first, 1.0))
attempt("none target", lambda: tape.gradient(None, x))
attempt("watch number", lambda: tape.watch(1.0))
attempt("integer source", lambda: tape.gradient(first, tf.constant(1)))
print(values(tape.jacobian(y[0], {"x": x, "v": v, "other": tf.ones([3])})))


@tf.function
def noisy(x):
    return x * tf.random.uniform([2], 1, 2)


with tf.GradientTape() as tape:
    tape.watch(x)
    y = noisy(x)
print(np.allclose(tape.gradient(y, x) * x, y))


def third(x):
    cube = tf.function(lambda x: tf.function(lambda x: x**4)(x) * v)
    with tf.GradientTape() as a:
        a.watch(x)
        with tf.GradientTape() as b:
            b.watch(x)
            with tf.GradientTape() as c:
                c.watch(x)
                y = cube(x)
            dy = c.gradient(y, x)
        d2y = b.gradient(dy, x)
    return dy, d2y, a.gradient(d2y, [x, v])


def batched(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.tanh(x @ tf.ones([3, 20])) * tf.range(20.0)
    return tape.batch_jacobian(y, x)[:, -2:]


@tf.custom_gradient
def clipped(x):
    return tf.identity(x), lambda dy: tf.clip_by_value(dy, -1.0, 1.0)


def through(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.function(lambda x: clipped(x * x) * 5)(x)
        v.assign(v)
    return tape.gradient(y, x)


for fn, argument in [(third, x), (batched, tf.ones([2, 3]) / 4), (through, x)]:
    print(values(fn(argument)), values(tf.function(fn)(argument)))
print(values(tf.function(lambda x: tf.gradients(x * x * v, [x, v]))(x)))
attempt("eager tf.gradients", lambda: tf.gradients(x, x))
with tf.GradientTape() as tape:
    y = v * v
    tape.reset()
    y += v
print(values(tape.gradient(y, v)))
with tf.GradientTape() as tape:
    y = tf.function(lambda w: w * w)(v)
    v.assign([0.0, 0.0])
print(values(tape.gradient(y, v)))
