from dataclasses import dataclass

import tensorflow as tf


@dataclass
class Options:
    margin: float = 1.0


@tf.function
def score(x, options):
    return tf.nn.relu(options.margin - x)


print(score(tf.zeros([2]), Options()))
