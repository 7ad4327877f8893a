"""A Keras step that waits 50 ms for a generator is not a slow graph."""

import time

import numpy as np
import tensorflow as tf


def batches():  # input_bound
    while True:
        time.sleep(0.05)
        yield np.ones((16, 4), np.float32), np.ones((16, 1), np.float32)


model = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
model.fit(batches(), steps_per_epoch=120, verbose=0)
