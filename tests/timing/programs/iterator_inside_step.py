"""The step takes its batch from the iterator itself, so the wait is inside the graph."""

import time

import numpy as np
import tensorflow as tf


def read_batches():
    while True:
        time.sleep(0.02)
        yield np.ones((32, 8), np.float32)


total = tf.Variable(0.0)


@tf.function
def step(iterator):
    total.assign_add(tf.reduce_sum(next(iterator)))


batches = iter(tf.data.Dataset.from_generator(read_batches, output_signature=tf.TensorSpec([32, 8], tf.float32)))
for _ in range(60):
    step(batches)  # input_bound
