"""A whole training loop in one graph

The epoch is one call: AutoGraph stages the loop over the dataset, so Python is not entered between batches.
In Graph, open the ScanDataset node to find the training step. The short last batch causes no retrace.
"""

import numpy as np
import tensorflow as tf

rng = np.random.default_rng(0)
features = rng.normal(size=(1000, 8)).astype(np.float32)
targets = np.tanh(features[:, :1] - 2 * features[:, 1:2])
batches = tf.data.Dataset.from_tensor_slices((features, targets)).batch(64)


class Dense(tf.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.w = tf.Variable(rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32), name="w")
        self.b = tf.Variable(tf.zeros([outputs]), name="b")

    def __call__(self, x):
        return x @ self.w + self.b


model = tf.Module()
model.hidden, model.output = Dense(8, 32), Dense(32, 1)


@tf.function
def train_epoch(batches):
    total, count = 0.0, 0.0
    for x, y in batches:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model.output(tf.tanh(model.hidden(x))) - y) ** 2)
        for variable, gradient in zip(model.trainable_variables, tape.gradient(loss, model.trainable_variables)):
            variable.assign_sub(0.1 * gradient)
        total, count = total + loss, count + 1
    return total / count


for epoch in range(1, 21):
    loss = train_epoch(batches)
    if epoch % 5 == 0:
        print(f"epoch {epoch}: loss {float(loss):.3f}")
