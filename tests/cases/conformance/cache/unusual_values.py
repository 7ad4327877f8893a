"""Ranges, NumPy strings, subclasses and repeated tensors as arguments."""
import collections

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


class Items(list):
    pass


class Name(str):
    pass


@tf.function
def f(x):
    print("trace", type(x).__name__)
    return tf.constant(0)


t = tf.constant(1)
for x in [range(2), range(2), [0, 1], Items([0, 1]), Name("a"), "a", np.str_("a"), np.array(["a"]), np.array(["bc"]),
          np.float16(1), slice(1), tf, int, (), [], {}, {1: t, "a": t}, collections.OrderedDict(b=t),
          collections.deque([1]), tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0])), 10**30, 1e30]:
    attempt(type(x).__name__, lambda: (int(f(x)), f.experimental_get_tracing_count()))

subtract = tf.function(lambda b, a: b - a).get_concrete_function(t, t)
for b, a in [(t, t), (tf.constant(5), t), (t, tf.constant(5))]:
    print(int(subtract(b=b, a=a)), int(subtract(b, a)))
