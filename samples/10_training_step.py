"""A healthy training step

One trace serves all 300 steps, and there is nothing to find. In Graph, colour the nodes by time to see the products
of the forward and backward passes. The Timeline shows the calls whose ops were timed.
"""

import numpy as np
import tensorflow as tf

rng = np.random.default_rng(0)
features = rng.normal(size=(512, 32)).astype(np.float32)
x = tf.constant(features)
labels = tf.constant((features[:, 0] * features[:, 1] > 0).astype(np.int32))

hidden = tf.Variable(rng.normal(0, 0.2, (32, 128)).astype(np.float32), name="hidden")
output = tf.Variable(rng.normal(0, 0.1, (128, 2)).astype(np.float32), name="output")


@tf.function
def train_step(x, labels):
    with tf.GradientTape() as tape:
        logits = tf.nn.relu(x @ hidden) @ output
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    for weights, gradient in zip([hidden, output], tape.gradient(loss, [hidden, output])):
        weights.assign_sub(0.2 * gradient)
    return loss


for step in range(300):
    loss = train_step(x, labels)
    if step % 100 == 99:
        print(f"step {step + 1}: loss {float(loss):.2f}")
