import random

import tensorflow as tf


@tf.function
def forward(x, source, training):
    if training:
        x = x + source.gauss(0.0, 1.0)
    return x


source = random.Random(4)
print(len({float(forward(tf.constant(1.0), source, True)) for _ in range(3)}))
