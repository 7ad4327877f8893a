"""print against tf.print

Python's print runs while the function is traced, and sees a tensor with no value yet.
tf.print becomes a node, and runs on every call. Count their lines in the Console, then find PrintV2 in Graph.
"""

import sys

import tensorflow as tf


@tf.function
def double(x):
    print("print:", x)
    tf.print("tf.print:", x, output_stream=sys.stdout)
    return x * 2


for value in (1, 2, 3):
    double(tf.constant(value))
