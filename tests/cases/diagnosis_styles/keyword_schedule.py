import tensorflow as tf


def blend(a, b, **options):
    return options["alpha"] * a + (1.0 - options["alpha"]) * b


fast_blend = tf.function(blend)
for index in range(9):
    mixed = fast_blend(tf.ones([3]), tf.zeros([3]), alpha=index / 8)
print(mixed.numpy())
