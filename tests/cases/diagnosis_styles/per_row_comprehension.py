import tensorflow as tf


@tf.function
def norms(rows):
    lengths = [tf.reduce_sum(tf.square(rows[index])) for index in range(rows.shape[0])]
    return tf.stack(lengths)


print(norms(tf.ones([64, 3])).shape)
