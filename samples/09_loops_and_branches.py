"""Loops and branches, step by step

Press Step and watch the graph grow. A Python loop is traced on every pass and leaves 100 copies of its body.
A loop over tf.range is traced once, and its tensor `if` is traced down both branches.
"""

import tensorflow as tf


@tf.function
def staged(n):
    for _ in tf.range(100):
        if n % 2 == 0:
            n = n // 2
        else:
            n = 3 * n + 1
    return n


@tf.function
def unrolled(n):
    for _ in range(100):
        n = tf.where(n % 2 == 0, n // 2, 3 * n + 1)
    return n


for start in (27, 97):
    print(start, int(staged(tf.constant(start))), int(unrolled(tf.constant(start))))
