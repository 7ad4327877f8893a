import numpy as np
import tensorflow as tf


class Dense(tf.Module):
    def __init__(self, units):
        super().__init__()
        self.units = units
        self.built = False
        self.mask = None

    def __call__(self, x):
        if not self.built:
            self.kernel = tf.Variable(np.random.default_rng().normal(size=(x.shape[1], self.units)).astype("float32"))
            self.built = True
        if self.mask is None:
            self.mask = np.ones(self.units, np.float32)
        return tf.matmul(x, self.kernel) * self.mask


layers = [Dense(8) for _ in range(3)]


@tf.function
def step(x):
    for layer in layers:
        x = tf.tanh(layer(x))
    return x


for _ in range(6):
    out = step(tf.ones([4, 8]))
print(out.shape)
