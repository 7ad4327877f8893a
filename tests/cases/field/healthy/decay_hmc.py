"""Four adaptive Hamiltonian Monte Carlo chains infer an isotope's half-life from detector counts."""
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

tfd = tfp.distributions
rng = np.random.default_rng(24)
minutes = np.linspace(0, 10, 40).astype("float32")
counts = tf.constant(rng.poisson(50 * np.exp(-0.3 * minutes)), tf.float32)
prior = tfd.MultivariateNormalDiag([4.0, -1.0], [1.0, 1.0])


def log_posterior(theta):
    log_rate = theta[..., :1] - tf.exp(theta[..., 1:]) * minutes
    return prior.log_prob(theta) + tf.reduce_sum(tfd.Poisson(log_rate=log_rate).log_prob(counts), axis=-1)


@tf.function(autograph=False)
def sample(start, seed):
    kernel = tfp.mcmc.HamiltonianMonteCarlo(log_posterior, step_size=0.02, num_leapfrog_steps=4)
    kernel = tfp.mcmc.DualAveragingStepSizeAdaptation(kernel, num_adaptation_steps=160)
    return tfp.mcmc.sample_chain(300, start, kernel=kernel, num_burnin_steps=200, seed=seed,
                                 trace_fn=lambda _, results: results.inner_results.is_accepted)


start = tf.constant(rng.normal([4.0, -1.0], 0.1, size=(4, 2)), tf.float32)
draws, accepted = sample(start, tf.constant([2, 4]))
half_life = np.log(2) / np.exp(draws.numpy()[..., 1])
r_hat = tfp.mcmc.potential_scale_reduction(draws).numpy()
print(f"half-life {half_life.mean():.2f} +/- {half_life.std():.2f} min")
print(f"accepted {accepted.numpy().mean():.2f}, worst R-hat {r_hat.max():.3f}")
