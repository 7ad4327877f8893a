"""Retracing by Python value

A Python number is part of the cache key, so each new one traces a new graph. A tensor is keyed by dtype and shape.
Retraces shows `step` changing on every call of `decay`. Its twin, which is given tensors, is traced once.
"""

import tensorflow as tf


@tf.function
def decay(rate, step):
    return rate * 0.9 ** tf.cast(step, tf.float32)


@tf.function
def decay_by_tensor(rate, step):
    return rate * 0.9 ** tf.cast(step, tf.float32)


rate = tf.constant(0.1)
for step in range(50):
    decay(rate, step)
    decay_by_tensor(rate, tf.constant(step))

print("traces with Python numbers:", decay.experimental_get_tracing_count())
print("traces with tensors:", decay_by_tensor.experimental_get_tracing_count())
