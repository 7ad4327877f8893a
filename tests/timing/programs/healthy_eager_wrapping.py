"""Many eager ops in all, but only those that wrap a call's argument and scale its result."""

import tensorflow as tf


@tf.function
def energy(state, rate):
    return tf.reduce_sum(tf.tanh(state * rate))


state = tf.ones([64, 64])
total = tf.constant(0.0)
for step in range(2600):
    total = total * 0.5 + energy(state, tf.constant(step * 1e-3) * 2.0)
