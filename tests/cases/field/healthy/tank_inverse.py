"""DeepXDE recovers the unknown flushing rate of a mixing tank from a few noisy salt measurements."""
import os

os.environ["DDE_BACKEND"] = "tensorflow"

import deepxde as dde
import numpy as np

dde.config.set_random_seed(31)
rng = np.random.default_rng(31)
TRUE_RATE = 1.8
times = np.linspace(0.1, 2.0, 15)[:, None]
salt = 1 - np.exp(-TRUE_RATE * times) + rng.normal(0, 0.01, times.shape)
rate = dde.Variable(1.0)


def mixing(t, concentration):
    return dde.grad.jacobian(concentration, t) - rate * (1 - concentration)


span = dde.geometry.TimeDomain(0, 2)
fresh_start = dde.icbc.IC(span, lambda t: 0.0, lambda _, at_start: at_start)
measured = dde.icbc.PointSetBC(times, salt)
problem = dde.data.PDE(span, mixing, [fresh_start, measured], num_domain=40, num_boundary=2, anchors=times)

model = dde.Model(problem, dde.nn.FNN([1, 16, 16, 1], "tanh", "Glorot normal"))
model.compile("adam", lr=0.01, loss_weights=[1, 5, 10], external_trainable_variables=[rate], verbose=0)
model.train(iterations=700, display_every=350, verbose=0)

residual = model.predict(np.linspace(0, 2, 80, dtype="float32")[:, None], operator=mixing)
print(f"rate {float(rate):.2f} (true {TRUE_RATE}), mean residual {np.abs(residual).mean():.4f}")
