"""A dataset whose generator takes 20 ms a batch feeds a quick step."""

import time

import numpy as np
import tensorflow as tf


def read_batches():
    for index in range(50):
        time.sleep(0.02)
        yield np.full((32, 8), index, np.float32)


weights = tf.Variable(tf.zeros([8, 1]))


@tf.function
def step(batch):
    weights.assign_add(1e-4 * tf.reduce_mean(batch) * tf.ones_like(weights))


dataset = tf.data.Dataset.from_generator(read_batches, output_signature=tf.TensorSpec([32, 8], tf.float32))
for batch in dataset:  # input_bound
    step(batch)
