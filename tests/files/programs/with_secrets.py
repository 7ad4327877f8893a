"""Every value here has SECRET or 7654321 in it, and no name does."""

import sys

import numpy as np
import tensorflow as tf

config = {"SECRET_key": 7654321.0}
history = []
table = np.full(40_000, 7654321.0, np.float32)


@tf.function
def step(x, label, options):  # SECRET_comment
    history.append("SECRET_effect")
    tf.print("SECRET_printed", x)
    for _ in "SECRET_loop" * 30:
        x = x + 1.0
    x = tf.nn.leaky_relu(x, alpha=7654321.0) + tf.reduce_sum(table * x)
    return x * config["SECRET_key"], tf.constant("SECRET_constant")


@tf.function(jit_compile=True)
def compiled(x, batch):
    return tf.tanh(x * 7654321.0) + batch["SECRET_input"]


@tf.function
def fails(x):
    raise ValueError("SECRET_message")


for number in range(14):
    step(tf.constant(1.0), f"SECRET_{number}", {"SECRET_option": 7654321})
config["SECRET_key"] = 17654321.0
for _ in range(3):
    step(tf.constant(1.0), "SECRET_0", {"SECRET_option": 7654321})
    compiled(tf.ones([4]), {"SECRET_input": tf.ones([4])})
print("SECRET_output", sys.argv)
fails(tf.constant(7654321))
