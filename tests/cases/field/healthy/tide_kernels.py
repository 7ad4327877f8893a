"""Two Gaussian-process kernels are fitted to tide readings with GPflow's SciPy optimiser and compared."""
import gpflow
import numpy as np

rng = np.random.default_rng(21)
hours = np.sort(rng.uniform(0, 48, size=(70, 1)), axis=0)
level = np.sin(2 * np.pi * hours / 12.4) + rng.normal(0, 0.1, hours.shape)

candidates = {
    "matern": gpflow.kernels.Matern52(lengthscales=3.0),
    "periodic": gpflow.kernels.Periodic(gpflow.kernels.SquaredExponential(), period=12.0),
}
models, evidence = {}, {}
for name, kernel in candidates.items():
    model = gpflow.models.GPR((hours, level), kernel, noise_variance=0.1)
    result = gpflow.optimizers.Scipy().minimize(model.training_loss, model.trainable_variables,
                                                options={"maxiter": 60})
    models[name], evidence[name] = model, -result.fun

winner = max(evidence, key=evidence.get)
tomorrow = np.linspace(48, 72, 97)[:, None]
mean, variance = models[winner].predict_y(tomorrow)
peak = int(np.argmax(mean))
print({name: round(float(value), 1) for name, value in evidence.items()})
print(f"{winner}: high tide at hour {tomorrow[peak, 0]:.1f}, sd {np.sqrt(variance.numpy()[peak, 0]):.2f}")
