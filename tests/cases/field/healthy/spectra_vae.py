"""A variational autoencoder with its own train_step learns two latent factors of single-peak spectra."""
import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(6)
rng = np.random.default_rng(6)
centre, width = rng.uniform(8, 32, (700, 1)), rng.uniform(2, 5, (700, 1))
spectra = np.exp(-0.5 * ((np.arange(40) - centre) / width) ** 2).astype("float32")


class SpectrumVAE(keras.Model):
    def __init__(self, bins, latent, beta):
        super().__init__()
        dense = keras.layers.Dense
        self.encoder = keras.Sequential([keras.Input((bins,)), dense(32, activation="elu"), dense(2 * latent)])
        self.decoder = keras.Sequential([keras.Input((latent,)), dense(32, activation="elu"), dense(bins)])
        self.beta = beta
        self.seeds = keras.random.SeedGenerator(6)
        self.misfit = keras.metrics.Mean(name="misfit")
        self.divergence = keras.metrics.Mean(name="divergence")

    @property
    def metrics(self):
        return [self.misfit, self.divergence]

    def train_step(self, batch):
        with tf.GradientTape() as tape:
            mean, log_scale = tf.split(self.encoder(batch, training=True), 2, axis=-1)
            code = mean + tf.exp(log_scale) * keras.random.normal(tf.shape(mean), seed=self.seeds)
            misfit = tf.reduce_sum(tf.square(self.decoder(code, training=True) - batch), axis=-1)
            divergence = tf.reduce_sum(0.5 * (mean ** 2 + tf.exp(2 * log_scale) - 1) - log_scale, axis=-1)
            loss = tf.reduce_mean(misfit + self.beta * divergence)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        self.misfit.update_state(misfit)
        self.divergence.update_state(divergence)
        return {metric.name: metric.result() for metric in self.metrics}


vae = SpectrumVAE(bins=40, latent=2, beta=0.05)
vae.compile(optimizer=keras.optimizers.Adam(0.01))
history = vae.fit(spectra, batch_size=64, epochs=12, verbose=0).history
invented = vae.decoder(rng.normal(size=(5, 2)).astype("float32")).numpy()
print(f"misfit {history['misfit'][-1]:.3f}, invented peaks at {invented.argmax(axis=1)}")
