"""Loops that wait for their input. A comment names what a test looks for on its line."""

import time

import numpy as np
import tensorflow as tf

AUTOTUNE = tf.data.AUTOTUNE


@tf.function
def step(batch):
    return tf.reduce_sum(batch)


def fetch(index):
    time.sleep(0.012)
    return np.float32(index)


def load(index):
    return tf.numpy_function(fetch, [index], tf.float32)


def double(value):
    return value * 2


def readings():
    for index in range(100):
        time.sleep(0.012)
        yield float(index)


first = tf.data.Dataset.range(100).map(double)
first = first.map(load)  # slow map
first = first.map(double).batch(4)
for batch in first:  # first loop
    step(batch)

second = tf.data.Dataset.from_generator(readings, output_signature=tf.TensorSpec([]))  # generator
second = tf.data.Dataset.zip((tf.data.Dataset.range(100), second)).batch(4).prefetch(2)
for _, batch in second:  # second loop
    step(batch)

quick = tf.data.Dataset.range(100).map(double, num_parallel_calls=AUTOTUNE).batch(4)
for batch in quick:  # quick loop
    step(batch)
