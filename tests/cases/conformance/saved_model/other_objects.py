"""What else can be saved: checkpoints, generators, concrete functions, structures, defaults and loaded models."""
import collections
import os
import tempfile

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


def round_trip(value, **options):
    with tempfile.TemporaryDirectory() as path:
        tf.saved_model.save(value, path, **options)
        return tf.saved_model.load(path)


Pair = collections.namedtuple("Pair", "left right")


class Dense(tf.Module):
    def __init__(self):
        super().__init__()
        self.built = False

    @tf.function
    def __call__(self, x, training=False):
        if not self.built:
            self.w, self.built = tf.Variable(tf.ones([x.shape[-1], 1]), name="w"), True
        return x @ self.w * (2.0 if training else 1.0)


class Shapes(tf.Module):
    def __init__(self):
        super().__init__()
        self.v = tf.Variable(1.0)
        self.pair = (tf.Variable(2.0), tf.Variable(3.0))
        self.mixed = ["text", tf.Variable(4.0)]

    @tf.function(input_signature=[{"a": tf.TensorSpec([]), "b": [tf.TensorSpec([None])]}])
    def nested(self, batch):
        return Pair(batch["a"] * self.v, {"sum": tf.reduce_sum(batch["b"][0])}), None

    @tf.function(input_signature=[tf.TensorSpec([], tf.float32)])
    def mutate(self, new_v):
        self.v.assign(new_v)

    @tf.function(input_signature=[tf.TensorSpec([], tf.int64)])
    def summed(self, n):
        total = tf.constant(0, tf.int64)
        for item in tf.data.Dataset.range(n):
            total += item
        return total


dense, x = Dense(), tf.constant([[1.0, 2.0]])
dense(x), dense(x, training=True)
loaded = round_trip(dense)
attempt("call", lambda: plain([loaded(x), loaded(x, True), loaded(x=x, training=False), loaded([[1.0, 3.0]])]))
attempt("array", lambda: plain(loaded(np.ones([1, 2], np.float32))))
attempt("twice", lambda: plain(round_trip(loaded)(x, training=True)))
attempt("traces", lambda: len(loaded.__call__.concrete_functions))
attempt("missing argument", lambda: loaded())

lazy = Dense()
served = round_trip(lazy, signatures=lazy.__call__.get_concrete_function(tf.TensorSpec([None, 2])))
serve = served.signatures["serving_default"]
attempt("serve", lambda: plain([serve(x), serve(x=x)]))
attempt("outputs", lambda: serve.structured_outputs)
attempt("served again", lambda: plain(round_trip(served).signatures["serving_default"](x=x)))
attempt("served variables", lambda: [v.name for v in serve.trainable_variables])

shapes = round_trip(Shapes())
attempt("nested", lambda: plain(shapes.nested({"a": 2.0, "b": [[1.0, 2.0]]})))
attempt("mutate", lambda: plain([shapes.mutate(5.0), shapes.v]))
attempt("containers", lambda: plain([list(shapes.pair), shapes.mixed[1], len(shapes.mixed)]))
attempt("dataset", lambda: plain(shapes.summed(5)))
attempt("default signature", lambda: list(shapes.signatures))

root = tf.train.Checkpoint(v=tf.Variable(3.0))
root.f = tf.function(lambda x: root.v * x, input_signature=[tf.TensorSpec(None)])
root.g = tf.function(lambda x, y: root.v + x * y).get_concrete_function(tf.TensorSpec([]), tf.TensorSpec([]))
again = round_trip(root)
attempt("checkpoint", lambda: plain([again.f(2.0), again.g(tf.constant(1.0), y=tf.constant(2.0))]))

holder = tf.Module()
holder.generator = tf.random.Generator.from_seed(1)
holder.draw = tf.function(lambda: holder.generator.normal([2]), input_signature=[])
drawn = round_trip(holder)
attempt("generator", lambda: plain([tf.reduce_all(drawn.draw() == holder.draw()), list(drawn.signatures)]))

with tempfile.TemporaryDirectory() as path:
    tf.saved_model.save(dense, path)
    print(sorted(os.listdir(os.path.join(path, "variables"))), tf.saved_model.contains_saved_model(path))
    dense.w.assign([[5.0], [5.0]])
    tf.train.Checkpoint(dense).restore(path).expect_partial()
    print(plain(dense.w))
