import keras
import numpy as np
import tensorflow as tf


class Penalised(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.strength = 0.0

    def call(self, x):
        self.add_loss(self.strength * tf.reduce_mean(tf.square(x)))
        return x


class Anneal(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        penalised.strength += 0.1


penalised = Penalised()
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3), penalised, keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(np.ones((64, 4)), np.ones((64, 1)), epochs=3, callbacks=[Anneal()], verbose=0)
