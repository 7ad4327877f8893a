"""Models whose first trace is measured. Each function builds one, and returns what traces its training step."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

tf: Any = importlib.import_module("tensorflow")
WIDTH, HEADS = 64, 4


class Linear(tf.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        self.weight = tf.Variable(tf.random.normal([inputs, outputs], stddev=0.02))
        self.bias = tf.Variable(tf.zeros([outputs]))

    def __call__(self, x: Any) -> Any:
        return x @ self.weight + self.bias


class Block(tf.Module):
    def __init__(self) -> None:
        self.query, self.key, self.value, self.out = (Linear(WIDTH, WIDTH) for _ in range(4))
        self.up, self.down = Linear(WIDTH, 4 * WIDTH), Linear(4 * WIDTH, WIDTH)
        self.epsilon = 1e-5

    def normalize(self, x: Any) -> Any:
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        return (x - mean) * tf.math.rsqrt(variance + self.epsilon)

    def split(self, x: Any) -> Any:
        return tf.transpose(tf.reshape(x, [x.shape[0], -1, HEADS, WIDTH // HEADS]), [0, 2, 1, 3])

    def __call__(self, x: Any) -> Any:
        h = self.normalize(x)
        query, key, value = self.split(self.query(h)), self.split(self.key(h)), self.split(self.value(h))
        scores = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / (WIDTH // HEADS) ** 0.5)
        x = x + self.out(tf.reshape(tf.transpose(scores @ value, [0, 2, 1, 3]), x.shape))
        return x + self.down(tf.nn.gelu(self.up(self.normalize(x))))


def transformer() -> Callable[[], Any]:
    blocks = [Block() for _ in range(12)]
    variables = [variable for block in blocks for variable in block.trainable_variables]

    @tf.function
    def train(x: Any) -> Any:
        with tf.GradientTape() as tape:
            for block in blocks:
                x = block(x)
            loss = tf.reduce_mean(tf.square(x))
        for variable, gradient in zip(variables, tape.gradient(loss, variables)):
            variable.assign_sub(0.01 * gradient)
        return loss

    return lambda: train.get_concrete_function(tf.TensorSpec([8, 16, WIDTH]))


def keras_application() -> Callable[[], Any]:
    model = tf.keras.applications.MobileNet((32, 32, 3), alpha=0.25, weights=None, classes=10)
    model.compile("sgd", "sparse_categorical_crossentropy")
    model.optimizer.build(model.trainable_variables)
    model.test_on_batch(tf.zeros((8, 32, 32, 3)), tf.zeros(8))

    @tf.function
    def train(x: Any, y: Any) -> Any:
        return model.train_step((x, y))

    return lambda: train.get_concrete_function(tf.TensorSpec([8, 32, 32, 3]), tf.TensorSpec([8]))
