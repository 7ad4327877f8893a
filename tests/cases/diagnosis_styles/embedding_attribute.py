import numpy as np
import tensorflow as tf


def gather_rows(table, ids):
    return tf.gather(table, ids)


class Vocabulary:
    def __init__(self):
        self.vectors = np.zeros((20000, 100), np.float32)

    @tf.function
    def lookup(self, ids):
        return gather_rows(self.vectors, ids)


vocabulary = Vocabulary()
print(vocabulary.lookup(tf.constant([1, 2])).shape)
