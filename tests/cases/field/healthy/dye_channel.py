"""A DeepXDE network follows dye drifting down a channel, with collocation points redrawn during training."""
import os

os.environ["DDE_BACKEND"] = "tensorflow"

import deepxde as dde
import numpy as np

dde.config.set_random_seed(32)
FLOW, SPREAD = 0.5, 0.05


def transport(point, dye):
    change = dde.grad.jacobian(dye, point, j=1)
    drift = dde.grad.jacobian(dye, point, j=0)
    return change + FLOW * drift - SPREAD * dde.grad.hessian(dye, point, i=0, j=0)


def plume(point):
    x, age = point[:, :1], point[:, 1:] + 0.5
    return np.exp(-(x - FLOW * age) ** 2 / (4 * SPREAD * age)) * np.sqrt(0.5 / age)


channel = dde.geometry.GeometryXTime(dde.geometry.Interval(0, 1), dde.geometry.TimeDomain(0, 1))
conditions = [
    dde.icbc.DirichletBC(channel, plume, lambda _, on_edge: on_edge),
    dde.icbc.IC(channel, plume, lambda _, at_start: at_start),
]
problem = dde.data.TimePDE(channel, transport, conditions, num_domain=150, num_boundary=30, num_initial=30,
                           train_distribution="pseudo")

model = dde.Model(problem, dde.nn.FNN([2, 20, 20, 1], "tanh", "Glorot uniform"))
model.compile("adam", lr=0.01, verbose=0)
model.train(iterations=600, display_every=300, callbacks=[dde.callbacks.PDEPointResampler(period=100)], verbose=0)

probes = channel.random_points(500)
print(f"relative error {dde.metrics.l2_relative_error(plume(probes), model.predict(probes)):.3f}")
