import tensorflow as tf


@tf.function
def generate(tokens):
    for _ in tf.range(5):
        tokens = tf.concat([tokens, tokens[-1:] + 1], axis=0)
    return tokens


print(generate(tf.constant([1])))
