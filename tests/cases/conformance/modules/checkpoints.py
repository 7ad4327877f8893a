"""Checkpoints restore by the names of attributes, also into variables that are made later."""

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


class Layer(tf.Module):
    def __init__(self, value=None):
        super().__init__()
        self.note = "kept out"
        if value is not None:
            self.w = tf.Variable(value, name="w")


def model(value):
    net = tf.Module()
    net.layers = [Layer([value]), Layer([[value, value]])]
    net.named = {"a/b": tf.Variable("text" * int(value)), "flag": tf.Variable(value > 1)}
    return net


with tempfile.TemporaryDirectory() as root:
    short = lambda path: path and os.path.relpath(path, root)
    saved = tf.train.Checkpoint(net=model(2.0), step=tf.Variable(7))
    path = saved.save(os.path.join(root, "run", "ckpt"))
    print(
        short(path), sorted(os.listdir(os.path.dirname(path))), short(tf.train.latest_checkpoint(os.path.dirname(path)))
    )
    print(tf.train.list_variables(path))
    print(tf.train.load_checkpoint(path).get_tensor("step/.ATTRIBUTES/VARIABLE_VALUE"))

    fresh = tf.train.Checkpoint(net=model(0.0), step=tf.Variable(0))
    fresh.restore(path).assert_consumed()
    print(plain(fresh.net.variables), int(fresh.step), int(fresh.save_counter))

    late = tf.train.Checkpoint(net=tf.Module())
    status = late.restore(path).expect_partial()
    late.net.layers = []
    late.net.layers.append(Layer())
    late.net.layers[0].w = tf.Variable([0.0])
    print(plain(late.net.variables))
    attempt("existing", lambda: status.assert_existing_objects_matched() is status)
    attempt("consumed", lambda: status.assert_consumed())
    attempt(
        "extra",
        lambda: (
            tf.train.Checkpoint(other=tf.Variable(1)).restore(path).expect_partial().assert_existing_objects_matched()
        ),
    )
    attempt("shape", lambda: tf.train.Checkpoint(step=tf.Variable([0, 0])).restore(path).expect_partial())
    attempt("missing", lambda: fresh.restore(os.path.join(root, "nothing")))
    attempt("not trackable", lambda: tf.train.Checkpoint(x=1))
    attempt("none", lambda: fresh.restore(None).assert_consumed())

    rooted = tf.train.Checkpoint(model(3.0)).write(os.path.join(root, "rooted"))
    target = model(0.0)
    tf.train.Checkpoint(target).read(rooted).assert_consumed()
    print([key for key, _ in tf.train.list_variables(rooted)], plain(target.variables))

    folder = os.path.join(root, "managed")
    manager = tf.train.CheckpointManager(saved, folder, max_to_keep=2)
    print(manager.latest_checkpoint, [short(manager.save()) for _ in range(3)], sorted(os.listdir(folder)))
    again = tf.train.CheckpointManager(fresh, folder, max_to_keep=2)
    print(short(again.restore_or_initialize()), short(again.save(10)), [short(p) for p in again.checkpoints])
