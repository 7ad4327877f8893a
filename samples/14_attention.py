"""Causal self-attention

Name scopes fold the graph into its three stages: double-click one to open it. Then colour the nodes by time, or
open Ops, to see how the cost divides between the products and the softmax.
"""

import numpy as np
import tensorflow as tf

WIDTH, HEADS = 64, 4
rng = np.random.default_rng(0)
weights = {
    name: tf.Variable(rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype(np.float32), name=name)
    for name in ("query", "key", "value", "output")
}


def split_heads(x):
    return tf.transpose(tf.reshape(x, [tf.shape(x)[0], -1, HEADS, WIDTH // HEADS]), [0, 2, 1, 3])


@tf.function(input_signature=[tf.TensorSpec([None, None, WIDTH])])
def attend(tokens):
    with tf.name_scope("project"):
        query, key, value = [split_heads(tokens @ weights[name]) for name in ("query", "key", "value")]
    with tf.name_scope("weigh"):
        scores = tf.matmul(query, key, transpose_b=True) / (WIDTH // HEADS) ** 0.5
        positions = tf.range(tf.shape(tokens)[1])
        shares = tf.nn.softmax(tf.where(positions[:, None] >= positions, scores, -1e9))
    with tf.name_scope("mix"):
        mixed = tf.reshape(tf.transpose(shares @ value, [0, 2, 1, 3]), tf.shape(tokens))
        return mixed @ weights["output"]


for length in (32, 64, 128):
    tokens = tf.constant(rng.normal(size=(8, length, WIDTH)).astype(np.float32))
    for _ in range(20):
        result = attend(tokens)
    print(f"{length} tokens: mean magnitude {float(tf.reduce_mean(tf.abs(result))):.3f}")
