import tensorflow as tf


@tf.function
def converge(x):
    for _ in tf.range(200):
        x = tf.cos(x)
    return x


print(round(sum(float(converge(tf.constant(start / 60))) for start in range(60)), 2))
