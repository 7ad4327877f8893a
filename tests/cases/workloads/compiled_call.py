"""A cached call of about a millisecond under XLA: four dense layers on a batch of 64."""
import numpy as np
import tensorflow as tf

import harness


def build(wrap):
    rng = np.random.default_rng(0)
    weights = [tf.Variable(rng.normal(size=(256, 256)).astype("float32") / 16) for _ in range(4)]
    batch = tf.constant(rng.normal(size=(64, 256)), tf.float32)

    def forward(rows):
        for weight in weights:
            rows = tf.tanh(rows @ weight)
        return tf.reduce_sum(rows)

    if wrap is tf.function:
        forward = tf.function(forward, jit_compile=True, input_signature=[tf.TensorSpec([None, 256])])
    return lambda: forward(batch)


if __name__ == "__main__":
    harness.run("compiled_call", build)
