"""A training step that nobody decorated."""

import tensorflow as tf

layers = [tf.Variable(tf.ones([4, 4]) / 4) for _ in range(3)]
inputs = tf.ones([8, 4])


def predict(x):
    for weights in layers:
        x = tf.tanh(x @ weights)
    return x


def train_step(x):  # eager_hot_loop
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(predict(x) - 0.5))
    for weights, gradient in zip(layers, tape.gradient(loss, layers)):
        weights.assign_sub(0.01 * gradient)


for _epoch in range(5):
    for _ in range(100):
        train_step(inputs)
