"""Eager all through, but each op is large, so a graph would gain nothing."""

import tensorflow as tf

matrix = tf.ones([400, 400]) / 400
for _ in range(60):
    matrix = matrix @ matrix
