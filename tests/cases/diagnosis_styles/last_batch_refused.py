import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([4, 2], tf.float32)])
def embed(rows):
    return tf.reduce_sum(rows, axis=1)


table = tf.ones([10, 2])
for start in range(0, 10, 4):
    print(embed(table[start : start + 4]).shape)
