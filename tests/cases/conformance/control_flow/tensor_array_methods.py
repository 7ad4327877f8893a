"""Every method of TensorArray, and where the eager array differs from the graph's."""
import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


def both(label, f):
    attempt(label + " eager", lambda: plain(f()))
    attempt(label + " graph", lambda: plain(tf.function(f)()))


def array(size=3, **options):
    return tf.TensorArray(tf.float32, size=size, **options)


def read_twice():
    a = array().write(0, 1.0)
    return a.read(0), a.read(0)


def dropped_write():
    a = array(element_shape=[])
    a.write(1, 5.0)
    return a.stack()


rows = tf.constant([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
both("unstack", lambda: array().unstack(rows).gather([2, 0]))
both("scatter", lambda: array().scatter([2, 0], rows[:2]).stack())
both("split", lambda: array(2, infer_shape=False).split(rows, [1, 2]).read(1))
both("concat", lambda: array(2, infer_shape=False).write(0, [1.0]).write(1, [2.0, 3.0]).concat())
both("grow", lambda: array(0, dynamic_size=True).write(2, 1.0).size())
both("unwritten", lambda: array(element_shape=[2]).read(1))
both("unwritten shapeless", lambda: array().read(1))
both("empty", lambda: array(0, element_shape=[2]).stack().shape.as_list())
both("read outside", lambda: array().unstack(rows).read(3))
both("write outside", lambda: array().write(3, 1.0).stack())
both("wrong shape", lambda: array().write(0, 1.0).write(1, [1.0]).stack())
both("wrong dtype", lambda: array().write(0, tf.constant(1)).stack())
both("uneven stack", lambda: array(2, infer_shape=False).write(0, [1.0]).write(1, [2.0, 3.0]).stack())
both("read twice", read_twice)
both("dropped write", dropped_write)
attempt("passed", lambda: plain(tf.function(lambda a: a.write(0, [0.0, 0.0]).stack())(array().unstack(rows))))
