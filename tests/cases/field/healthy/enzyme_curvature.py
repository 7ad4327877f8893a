"""SciPy fits enzyme kinetics with TensorFlow's gradient and Hessian, and a Jacobian gives the error band."""
import numpy as np
import tensorflow as tf
from scipy import optimize

rng = np.random.default_rng(18)
NOISE = 0.05
doses = np.geomspace(0.05, 20.0, 60)
observed = tf.constant(3.0 * doses / (1.5 + doses) + rng.normal(0, NOISE, 60))
substrate = tf.constant(doses)


def reaction_rate(log_params, dose):
    params = tf.exp(log_params)
    return params[0] * dose / (params[1] + dose)


@tf.function
def value_and_gradient(log_params):
    with tf.GradientTape() as tape:
        tape.watch(log_params)
        cost = 0.5 * tf.reduce_sum(tf.square((reaction_rate(log_params, substrate) - observed) / NOISE))
    return cost, tape.gradient(cost, log_params)


@tf.function
def hessian(log_params):
    with tf.GradientTape() as tape:
        tape.watch(log_params)
        _, gradient = value_and_gradient(log_params)
    return tape.jacobian(gradient, log_params)


def objective(point):
    cost, gradient = value_and_gradient(tf.constant(point))
    return cost.numpy(), gradient.numpy()


fit = optimize.minimize(objective, np.zeros(2), jac=True, hess=lambda point: hessian(tf.constant(point)).numpy(),
                        method="trust-exact")
best = tf.constant(fit.x)
covariance = tf.linalg.inv(hessian(best))
with tf.GradientTape() as tape:
    tape.watch(best)
    curve = reaction_rate(best, tf.constant([0.1, 1.0, 10.0], tf.float64))
sensitivity = tape.jacobian(curve, best)
band = tf.sqrt(tf.einsum("ni,ij,nj->n", sensitivity, covariance, sensitivity))
print(f"Vmax and Km {np.exp(fit.x).round(2)} in {fit.nit} iterations, band {band.numpy().round(4)}")
