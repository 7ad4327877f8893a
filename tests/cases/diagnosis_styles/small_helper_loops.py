import tensorflow as tf


def add_rounds(x, out):
    for scale in (1.0, 2.0, 3.0):
        out.append(x * scale)


@tf.function
def mix(x):
    out = []
    for _ in range(14):
        add_rounds(x, out)
    return tf.add_n(out)


print(float(mix(tf.constant(1.0))), float(mix(tf.constant(2.0))))
