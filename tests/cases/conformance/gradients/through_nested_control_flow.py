"""First and second derivatives pass through nested loops, branches, arrays and Python callbacks."""
import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


w = tf.Variable(0.7)
table = tf.Variable([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])


def branch(x):
    return tf.sin(x) * w * x if x > 0 else tf.exp(x * w)


def loop(x):
    for _ in tf.range(3):
        x = tf.tanh(x * w) + x * x * 0.1
    return x


def nested(x):
    y = x
    for i in tf.range(3):
        for j in tf.range(i + 1):
            if j % 2 == 0:
                y = tf.sin(y * w) + x
            else:
                y = y * y
    return y


def loop_in_branch(x):
    if x > 0:
        for _ in tf.range(2):
            x = x * x * w
    return x * x


def indexed(x):
    return tf.switch_case(tf.cast(x > 0, tf.int32), [lambda: x * x * x, lambda: tf.cos(x * w)])


def mapped(x):
    return tf.reduce_sum(tf.map_fn(lambda r: tf.sin(r * x) * w, tf.constant([1.0, 2.0]) * x))


def scanned(x):
    return tf.reduce_sum(tf.scan(lambda a, r: a * r * w, tf.stack([x, x * 2, x + 1])))


def growing(x):
    out = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for i in tf.range(3):
        x = x * w + 0.5
        out = out.write(i, [x * x, x])
    return tf.reduce_sum(out.concat() ** 2)


def reshaping(x):
    y = tf.reshape(x, [1])
    for _ in tf.range(2):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(y, tf.TensorShape([None]))])
        y = tf.concat([y * w, tf.sin(y)], 0)
    return tf.reduce_sum(y * y)


def looked_up(x):
    for i in tf.range(3):
        x = x * x * tf.reduce_sum(tf.gather(table, i)) + w
    return x


@tf.function
def helper(x):
    return tf.sin(x) * w


def calling(x):
    for _ in tf.range(2):
        x = helper(x) * x
    return x


def derivatives(f, x):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = f(x)
        first = inner.gradient(y, [x, w], unconnected_gradients="zero")
    return y, first, outer.gradient(first[0], [x, w], unconnected_gradients="zero")


for f in (branch, loop, nested, loop_in_branch, indexed, mapped, scanned, growing, reshaping, looked_up, calling):
    inside, staged = tf.function(lambda x: derivatives(f, x)), tf.function(f)
    for value in (0.5, -0.8):
        attempt(f.__name__ + " inside", lambda: plain(inside(tf.constant(value))))
        attempt(f.__name__ + " outside", lambda: plain(derivatives(staged, tf.constant(value))))


@tf.function
def masked(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x
        if tf.size(x) > 0:
            y = y * tf.random.uniform([8])
        for _ in tf.range(2):
            y = y * tf.random.uniform([8])
    return tf.reduce_all(tf.abs(tape.gradient(y, x) - y) < 1e-6)


@tf.function
def callback(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.py_function(lambda v: v * v * v, [x], tf.float32)
    return tape.gradient(y, x)


@tf.function
def unused_result(flag):
    with tf.GradientTape() as tape:
        used, _ = tf.cond(flag, lambda: (w * 2, table * 2), lambda: (w * 3, table * 3))
    return tape.gradient(used, [w, table])


print(plain(unused_result(tf.constant(True))))
print(plain(masked(tf.ones([8]))), plain(callback(tf.constant(2.0))))
