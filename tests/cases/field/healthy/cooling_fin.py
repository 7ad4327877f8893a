"""A DeepXDE network solves for the steady temperature along a cooling fin with an insulated tip."""
import os

os.environ["DDE_BACKEND"] = "tensorflow"

import deepxde as dde
import numpy as np

dde.config.set_random_seed(30)
LOSS_RATE = 1.5


def balance(x, temperature):
    return dde.grad.hessian(temperature, x) - LOSS_RATE ** 2 * temperature


def exact(x):
    return np.cosh(LOSS_RATE * (1 - x)) / np.cosh(LOSS_RATE)


fin = dde.geometry.Interval(0, 1)
base = dde.icbc.DirichletBC(fin, lambda x: 1.0, lambda x, on_edge: on_edge and np.isclose(x[0], 0))
tip = dde.icbc.NeumannBC(fin, lambda x: 0.0, lambda x, on_edge: on_edge and np.isclose(x[0], 1))
problem = dde.data.PDE(fin, balance, [base, tip], num_domain=32, num_boundary=2, solution=exact, num_test=64)

model = dde.Model(problem, dde.nn.FNN([1, 16, 16, 1], "tanh", "Glorot uniform"))
model.compile("adam", lr=0.01, metrics=["l2 relative error"], verbose=0)
model.train(iterations=500, display_every=250, verbose=0)

x = np.linspace(0, 1, 101, dtype="float32")[:, None]
print(f"relative error {dde.metrics.l2_relative_error(exact(x), model.predict(x)):.4f}")
