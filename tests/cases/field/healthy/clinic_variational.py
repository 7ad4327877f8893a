"""Variational inference pools the recovery rates of ten clinics of very different sizes."""
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
import tf_keras

tfd, tfb = tfp.distributions, tfp.bijectors
tf.random.set_seed(25)
rng = np.random.default_rng(25)
patients = rng.integers(8, 200, size=10)
recovered = tf.constant(rng.binomial(patients, 1 / (1 + np.exp(-rng.normal(0.7, 0.5, 10)))), tf.float32)
treated = tf.constant(patients, tf.float32)


def log_joint(latent):
    overall, clinics = latent[..., :1], latent[..., 1:]
    per_clinic = tfd.Normal(overall, 0.5).log_prob(clinics) + tfd.Binomial(treated, logits=clinics).log_prob(recovered)
    return tfd.Normal(0.0, 2.0).log_prob(overall[..., 0]) + tf.reduce_sum(per_clinic, axis=-1)


spread = tfp.util.TransformedVariable(tf.fill([11], 0.5), tfb.Softplus())
surrogate = tfd.Independent(tfd.Normal(tf.Variable(tf.zeros([11])), spread), 1)
losses = tfp.vi.fit_surrogate_posterior(log_joint, surrogate, tf_keras.optimizers.Adam(0.05), num_steps=250,
                                        sample_size=8, seed=25)

rates = tf.sigmoid(surrogate.sample(2000, seed=26)).numpy()
low, high = np.quantile(rates[:, 0], [0.05, 0.95])
print(f"negative ELBO {losses.numpy()[-20:].mean():.1f}, overall recovery between {low:.2f} and {high:.2f}")
