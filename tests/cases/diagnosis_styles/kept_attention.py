import tensorflow as tf

weights = None


@tf.function
def attend(scores):
    global weights
    weights = tf.nn.softmax(scores)
    return tf.reduce_sum(weights * scores)


attend(tf.constant([1.0, 2.0]))
print(weights.numpy())
