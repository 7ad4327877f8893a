"""Defaults, validation, nesting, equality and methods of extension types."""
import collections
import typing

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


class Inner(tf.experimental.ExtensionType):
    value: tf.Tensor
    scale: float = 2.0

    def __validate__(self):
        self.value.shape.assert_has_rank(1)

    @tf.function
    def scaled(self):
        print("trace", self.scale)
        return self.value * self.scale


class Outer(tf.experimental.ExtensionType):
    parts: typing.Tuple[Inner, ...]
    extra: typing.Optional[tf.Tensor]
    table: typing.Mapping[str, tf.Tensor]

    def __init__(self, *parts):
        self.parts, self.extra, self.table = parts, None, {"n": len(parts)}


a, b = Inner([1.0]), Inner([2.0, 3.0], 3.0)
print(a, a == Inner([1.0]), a != Inner([5.0]), a == b)
attempt("invalid", lambda: Inner(1.0))
attempt("methods", lambda: [x.scaled().numpy().tolist() for x in (a, Inner([4.0]), b)])
f = tf.function(lambda o: Outer(*reversed(o.parts)), reduce_retracing=True)
print(f(Outer(a, b)).parts[0], len(tf.nest.flatten(Outer(a, b), expand_composites=True)))
print([t.name for t in f.get_concrete_function(Outer(a, b)).inputs])
print(tf.nest.map_structure(tf.negative, a, expand_composites=True), tf.is_tensor(a))
g = tf.function(lambda i: print("trace", i.value.shape), reduce_retracing=True)
for n in (1, 2, 3):
    g(Inner(tf.ones([n])))
attempt("nest types", lambda: tf.nest.map_structure(max, [1], (2,)))
attempt("nest keys", lambda: tf.nest.assert_same_structure({"a": 1}, {"b": 1}))
print(tf.nest.map_structure(str, collections.OrderedDict(b=1, a=[2])), tf.nest.flatten(range(2)),
      tf.nest.flatten({1: 2}.keys()))
