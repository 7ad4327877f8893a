from dataclasses import dataclass

import tensorflow as tf


@dataclass
class Summary:
    mean: tf.Tensor
    peak: tf.Tensor


@tf.function
def measure(values):
    mean = tf.reduce_mean(values)
    return Summary(mean, tf.reduce_max(values))


print(measure(tf.range(4.0)))
