"""No tf.data at all: a Python generator loads each batch while the step waits."""

import time

import numpy as np
import tensorflow as tf


def load(index):
    time.sleep(0.025)
    return np.full((64, 16), index, np.float32)


def batches(count):
    for index in range(count):
        yield load(index)


@tf.function
def score(batch):
    return tf.reduce_mean(tf.square(batch))


def main():
    for batch in batches(40):  # input_bound
        score(batch)


main()
