"""Which functions deserve the decorator

Press Compare. A graph saves the Python time between ops and adds a cost to each call, so one big product or one tiny
sum has little to gain, and a chain of small ops has much. NumPy work belongs outside: in a graph it would run only
while tracing. In Graph, the tensor `if` of `settle` is one node with two bodies.
"""

import numpy as np
import tensorflow as tf


@tf.function
def big_product():
    return tf.matmul(tf.random.normal([1000, 1000]), tf.random.normal([1000, 1000]))


@tf.function
def tiny_sum(a, b):
    return tf.reduce_sum(a + b)


def preprocess(rows):
    return ((rows - rows.mean()) / rows.std()).astype(np.float32)


@tf.function
def settle(x):
    if tf.reduce_max(x) > 2.0:
        x = x / 2.0
    else:
        x = x + 0.1
    for _ in range(8):
        x = tf.tanh(x) * 0.5 + x * 0.5
    return x


rng = np.random.default_rng(0)
a, b = tf.constant([1.0, 2.0, 3.0]), tf.constant([4.0, 5.0, 6.0])
for _ in range(20):
    product = big_product()
for _ in range(40):
    small = tiny_sum(a, b)
for _ in range(1000):
    settled = settle(preprocess(rng.normal(size=512)))
print(product.shape, float(small), settled.shape)

try:
    tf.function(preprocess)(rng.normal(size=64))
except AttributeError:
    print("preprocess cannot be traced: it is handed a symbolic tensor, which has no NumPy methods")
