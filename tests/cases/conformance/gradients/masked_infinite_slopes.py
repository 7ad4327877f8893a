"""Where the upstream gradient is zero, an infinite slope gives zero for some ops and NaN for others."""
import tensorflow as tf


def slope(op):
    x = tf.constant([0.0, 4.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.where(x > 0, op(x), 0.0)
    return tape.gradient(y, x)


for op in (tf.sqrt, tf.math.rsqrt, tf.math.reciprocal, tf.math.log):
    print(op.__name__, slope(op).numpy().tolist(), tf.function(slope)(op).numpy().tolist())
