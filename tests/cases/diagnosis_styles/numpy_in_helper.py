import numpy as np
import tensorflow as tf


def robust_centre(errors):
    return np.median(errors)


@tf.function
def evaluate(predicted, actual):
    return robust_centre(tf.abs(predicted - actual))


print(evaluate(tf.ones([5]), tf.zeros([5])))
