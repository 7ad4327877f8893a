import tensorflow as tf


@tf.function
def series(x):
    return sum(x / term for term in range(1, 81))


print(round(float(series(tf.constant(1.0))), 3))
