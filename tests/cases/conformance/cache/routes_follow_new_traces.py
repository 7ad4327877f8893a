"""A call that a general trace has served moves to a more specific trace once there is one."""

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


@tf.function
def which(x, y):
    return tf.constant(f"{x.shape} {y.shape}")


def show(*shapes):
    print(which(*map(tf.ones, shapes)).numpy(), which.experimental_get_tracing_count())


show([2], [2])
which.get_concrete_function(tf.TensorSpec([None]), tf.TensorSpec([3]))
show([2], [3])
which.get_concrete_function(tf.TensorSpec([2]), tf.TensorSpec([None]))
show([2], [3])
show([2], [2])
show([2], [4])
which.get_concrete_function(tf.TensorSpec(None), tf.TensorSpec(None))
show([2], [4])
show([], [])
with tf.device("/cpu:0"):
    show([2], [2])
    show([2], [2])
show([2], [2])
