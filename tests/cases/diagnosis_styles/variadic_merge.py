import tensorflow as tf


@tf.function
def merge(*parts):
    return tf.add_n(list(parts))


for count in range(1, 7):
    print(float(merge(*[tf.constant(1.0)] * count)))
