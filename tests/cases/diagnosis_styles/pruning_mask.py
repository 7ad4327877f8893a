import numpy as np
import tensorflow as tf

mask = np.ones(12, np.float32)
weights = tf.Variable(tf.linspace(0.1, 1.2, 12))


@tf.function
def forward(x):
    kept = tf.multiply(
        weights,
        mask,
    )
    return tf.reduce_sum(kept * x)


for index in range(4):
    print(float(forward(tf.ones([12]))))
    mask[index] = 0.0
