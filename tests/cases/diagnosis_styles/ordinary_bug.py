import tensorflow as tf


@tf.function
def lookup(batch):
    return batch["lables"]


lookup({"labels": tf.ones([2])})
