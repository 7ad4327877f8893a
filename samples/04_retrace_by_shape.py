"""Retracing by shape, and two cures

Each new length traces `mean` again. An input_signature accepts any length from the start, and
reduce_retracing=True widens the shape after the first miss. Compare the three functions in Cache.
"""

import tensorflow as tf


@tf.function
def mean(values):
    return tf.reduce_mean(values)


@tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
def mean_with_signature(values):
    return tf.reduce_mean(values)


@tf.function(reduce_retracing=True)
def mean_relaxed(values):
    return tf.reduce_mean(values)


for length in range(1, 9):
    values = tf.ones([length])
    mean(values)
    mean_with_signature(values)
    mean_relaxed(values)

print("traces with no cure:", mean.experimental_get_tracing_count())
print("traces with input_signature:", mean_with_signature.experimental_get_tracing_count())
print("traces with reduce_retracing:", mean_relaxed.experimental_get_tracing_count())
