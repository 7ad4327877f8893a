from time import perf_counter

import tensorflow as tf


@tf.function
def solve(matrix):
    started = perf_counter()
    product = tf.matmul(matrix, matrix)
    return product, perf_counter() - started


print(len({float(solve(tf.ones([40, 40]))[1]) for _ in range(4)}))
