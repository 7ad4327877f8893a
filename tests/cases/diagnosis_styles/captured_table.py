import numpy as np
import tensorflow as tf

array = np.zeros((20000, 100), np.float32)
table = tf.constant(array)


@tf.function
def nearest(query):
    return tf.reduce_sum(table * query) / array.shape[0]


for _ in range(3):
    print(float(nearest(tf.ones([100]))))
    array = np.ones((20000, 100), np.float32)
