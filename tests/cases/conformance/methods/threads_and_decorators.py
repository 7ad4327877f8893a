"""Functions under threads, properties, copies and odd call spellings."""
import collections
import functools
import threading

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


total = tf.Variable(0)


@tf.function
def count(n):
    for _ in tf.range(n):
        total.assign_add(1)


threads = [threading.Thread(target=lambda: [count(tf.constant(50)) for _ in range(20)]) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(int(total), count.experimental_get_tracing_count())


class Model:
    def __init__(self):
        self.k = 2
        self.own = tf.function(self.plain)

    def plain(self, x, *, self_=1):
        return x * self.k + self_

    @property
    @tf.function
    def double(self):
        return tf.constant(self.k * 2)

    @tf.function
    def star(*args, **kwargs):
        return args[1] + kwargs["self"]


m = Model()
print(m.own(1), m.double, m.own.__name__, m.own.get_concrete_function(tf.constant(1)).function_type)
print(tf.function(lambda *a, **k: 0).get_concrete_function(1, z=tf.ones([])))
print(tf.function(lambda a, *r: 0).get_concrete_function(1, 2).function_type)
print(tf.function(functools.partial(m.plain, self_=3))(2))
print(tf.function(lambda: 1, autograph=False, jit_compile=False)())
attempt("python_function", lambda: m.own.python_function(1))
attempt("returns function", lambda: tf.function(lambda: count)())
attempt("returns shape", lambda: tf.function(lambda x: x.shape)(tf.ones([2])))
attempt("returns range", lambda: tf.function(lambda: range(2))())
attempt("returns op", lambda: tf.function(lambda: total.assign(0, read_value=False))())
attempt("returns ordered", lambda: tf.function(lambda: collections.OrderedDict(b=1, a=2))())
attempt("returns spec", lambda: tf.function(lambda: tf.TensorSpec([]))())
attempt("returns print", lambda: tf.function(lambda: tf.print("", end=""))())
