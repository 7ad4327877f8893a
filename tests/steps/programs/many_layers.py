"""Models of every kind, each trained for a few steps. A comment names what a test looks for on its line."""

import sys
import time

import numpy as np
import tensorflow as tf

keras = __import__(sys.argv[1])
layers = keras.layers
rng = np.random.default_rng(0)
pictures = rng.normal(size=(100, 24, 24, 3)).astype("float32")
labels = rng.integers(0, 4, 100)


class Dozing(keras.callbacks.Callback):
    def on_train_batch_end(self, batch, logs=None):  # callback
        time.sleep(0.02)


def convolutional(prefix, jit_compile, callbacks):
    shared = layers.Dense(16, name=prefix + "shared")  # shared
    given = keras.Input((24, 24, 3))
    value = layers.Conv2D(32, 3, padding="same", name=prefix + "stem")(given)
    value = layers.Conv2D(48, 7, strides=2, activation="relu", name=prefix + "wide")(value)  # wide
    value = layers.DepthwiseConv2D(3, name=prefix + "depthwise")(value)
    value = layers.Conv2DTranspose(16, 2, strides=2, name=prefix + "up")(value)
    value = shared(shared(layers.GlobalAveragePooling2D()(value)))
    model = keras.Model(given, layers.Dense(4, activation="softmax")(value), name=prefix + "net")
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], jit_compile=jit_compile)
    model.fit(pictures, labels, batch_size=16, epochs=3, verbose=0, callbacks=callbacks)  # fit


convolutional("", False, [Dozing()])
convolutional("xla_", True, [])


class Reader(keras.Model):
    def __init__(self):
        super().__init__(name="reader")
        self.attend = layers.MultiHeadAttention(2, 8, name="attend")  # attend
        self.recur = layers.SimpleRNN(12, name="recur")
        self.head = layers.Dense(1, name="head")

    def call(self, words):
        return self.head(self.recur(self.attend(words, words)))


class Affine(tf.Module):
    def __init__(self, inputs, outputs):
        self.weights = tf.Variable(tf.random.normal([inputs, outputs]))
        self.bias = tf.Variable(tf.zeros([outputs]))

    def __call__(self, x):
        return tf.tanh(x @ self.weights + self.bias)  # product


reader = Reader()
small = Affine(1, 400)  # small
large = Affine(400, 900)  # large
optimizer = keras.optimizers.SGD(0.01)


@tf.function(input_signature=[tf.TensorSpec([None, None, 6])])
def step(words):
    with tf.GradientTape() as tape:
        out = large(small(reader(words)))
        with tf.name_scope("gram"):  # scope
            loss = tf.reduce_mean(tf.matmul(out, out, transpose_b=True))
    variables = [*reader.trainable_variables, *small.trainable_variables, *large.trainable_variables]
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))


reader(tf.ones([1, 2, 6]))
for _ in range(12):
    step(tf.ones([64, 10, 6]))
