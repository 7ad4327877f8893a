import tensorflow as tf


@tf.function
def descend(x):
    for index in tf.range(5):
        x = 0.5 * x
        print(f"round {index} of 5: {x}")
    return x


descend(tf.constant(8.0))
