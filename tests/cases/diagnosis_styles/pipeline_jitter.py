import random

import tensorflow as tf


@tf.function
def jitter(x):
    offset = random.uniform(-1.0, 1.0)
    return x + offset


print(len(list(tf.data.Dataset.from_tensor_slices(tf.range(6.0)).map(jitter))))
