"""Bayesian optimisation with a GPflow model whose data grow in place finds the best oven setting."""
import gpflow
import numpy as np
import tensorflow as tf

rng = np.random.default_rng(23)


def bake(setting):
    return np.exp(-30 * (setting - 0.62) ** 2) + 0.3 * np.sin(9 * setting) + rng.normal(0, 0.02, setting.shape)


first = np.array([[0.1], [0.4], [0.9]])
settings = tf.Variable(first, shape=[None, 1], trainable=False)
quality = tf.Variable(bake(first), shape=[None, 1], trainable=False)
model = gpflow.models.GPR((settings, quality), gpflow.kernels.Matern52(lengthscales=0.2), noise_variance=1e-3)
grid = tf.constant(np.linspace(0, 1, 201)[:, None])


@tf.function
def propose(boldness):
    mean, variance = model.predict_f(grid)
    return tf.gather(grid, tf.argmax(mean + boldness * tf.sqrt(variance), axis=0))


for trial in range(15):
    setting = propose(tf.constant(2.5 * 0.9 ** trial, tf.float64))
    settings.assign(tf.concat([settings, setting], axis=0))
    quality.assign(tf.concat([quality, bake(setting.numpy())], axis=0))

best = propose(tf.constant(0.0, tf.float64))
print(f"best setting {best.numpy().item():.3f} after {len(settings.numpy())} bakes")
