"""An object with __array__, such as a column of pandas, is keyed and passed as a tensor."""
import numpy as np
import tensorflow as tf


class Column:
    def __init__(self, *values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


@tf.function
def total(column):
    print("tracing", column.shape, column.dtype.name)
    return tf.reduce_sum(column)


for column in (Column(1.0, 2.0), Column(3.0, 4.0), np.ones(2), Column(1, 2, 3)):
    print(float(total(column)))
