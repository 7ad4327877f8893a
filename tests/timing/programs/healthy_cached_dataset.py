"""The slow source is read once, and the other epochs come from the cache."""

import time

import numpy as np
import tensorflow as tf


def read_batches():
    for index in range(30):
        time.sleep(0.02)
        yield np.full((64, 64), index, np.float32)


@tf.function
def step(batch):
    return tf.reduce_sum(batch @ batch)


dataset = tf.data.Dataset.from_generator(read_batches, output_signature=tf.TensorSpec([64, 64], tf.float32)).cache()
for _epoch in range(5):
    for batch in dataset:
        step(batch)
