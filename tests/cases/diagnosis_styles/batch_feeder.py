import numpy as np
import tensorflow as tf


def batches():
    for value in range(100):
        yield np.full(4, value, np.float32)


feed = batches()
total = tf.Variable(0.0)


@tf.function
def step():
    batch = next(feed)
    total.assign_add(tf.reduce_sum(batch))


for _ in range(5):
    step()
print(float(total))
