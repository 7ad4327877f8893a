import keras
import tensorflow as tf


class Network(keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [keras.layers.Dense(16, activation="relu") for _ in range(2)]
        self.head = keras.layers.Dense(1)

    def call(self, x, training=False):
        for block in self.blocks:
            x = block(x)
        return self.head(x)


model, optimizer, mean = Network(), keras.optimizers.Adam(0.01), keras.metrics.Mean()


@tf.function
def train_step(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(x, training=True) - y))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    mean.update_state(loss)


for epoch in range(3):
    mean.reset_state()
    optimizer.learning_rate = 0.01 / (1 + epoch)
    for _ in range(4):
        train_step(tf.ones([32, 8]), tf.ones([32, 1]))
