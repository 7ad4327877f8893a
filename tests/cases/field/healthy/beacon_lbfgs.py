"""Batched L-BFGS tracks tagged animals from beacon ranges, starting each hour from the previous fix."""
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

rng = np.random.default_rng(26)
beacons = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0], [10.0, 10.0], [5.0, -2.0]])


@tf.function(autograph=False)
def locate(ranges, guess):
    def misfit(position):
        distance = tf.norm(position[:, None, :] - beacons, axis=-1)
        return tf.reduce_sum(tf.square(distance - ranges), axis=-1)

    result = tfp.optimizer.lbfgs_minimize(lambda position: tfp.math.value_and_gradient(misfit, position),
                                          initial_position=guess, tolerance=1e-6, max_iterations=40)
    return result.position, result.converged


herd = rng.uniform(2, 8, size=(24, 2))
fix = tf.constant(np.full((24, 2), 5.0))
errors, settled = [], []
for hour in range(12):
    herd = herd + rng.normal(0, 0.2, herd.shape)
    ranges = np.linalg.norm(herd[:, None] - beacons, axis=-1) + rng.normal(0, 0.05, (24, 5))
    fix, converged = locate(tf.constant(ranges), fix)
    errors.append(np.linalg.norm(fix.numpy() - herd, axis=1).mean())
    settled.append(converged.numpy().mean())

print(f"mean position error {np.mean(errors):.3f}, converged {np.mean(settled):.0%}")
