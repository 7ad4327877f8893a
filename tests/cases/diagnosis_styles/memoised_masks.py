import numpy as np
import tensorflow as tf

masks = {}


def causal_mask(length):
    if length not in masks:
        masks[length] = np.tril(np.ones((length, length), np.float32))
    return masks[length]


@tf.function
def attend(scores):
    return tf.reduce_sum(scores * causal_mask(scores.shape[0]))


for length in (4, 8, 4, 16, 8, 4, 16):
    print(float(attend(tf.ones([length, length]))))
