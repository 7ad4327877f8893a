"""A denoising autoencoder fed by tf.data flags pump vibration traces that contain knocks."""
import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(10)
rng = np.random.default_rng(10)


def traces(count):
    waves = rng.uniform(0.5, 1.0, (count, 1)) * np.sin(0.4 * np.arange(48) + rng.uniform(0, 6.28, (count, 1)))
    return waves[..., None].astype("float32")


def corrupt(clean):
    return clean + tf.random.normal(tf.shape(clean), stddev=0.2), clean


train = (tf.data.Dataset.from_tensor_slices(traces(900)).shuffle(900).batch(64)
         .map(corrupt, num_parallel_calls=tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE))
valid = tf.data.Dataset.from_tensor_slices(traces(150)).batch(64).map(corrupt).cache()

model = keras.Sequential([
    keras.Input((48, 1)),
    keras.layers.Conv1D(8, 7, strides=2, padding="same", activation="relu"),
    keras.layers.Conv1D(4, 7, strides=2, padding="same"),
    keras.layers.Conv1DTranspose(8, 7, strides=2, padding="same", activation="relu"),
    keras.layers.Conv1DTranspose(1, 7, strides=2, padding="same"),
])
model.compile(keras.optimizers.Adam(0.01), "mse")
model.fit(train, validation_data=valid, epochs=5, verbose=0)


def surprise(signals):
    return np.abs(model.predict(signals, batch_size=64, verbose=0) - signals).max(axis=(1, 2))


limit = np.quantile(surprise(traces(200)), 0.99)
knocking = traces(40)
knocking[np.arange(40), rng.integers(48, size=40)] += 1.5
print(f"limit {limit:.3f}, flagged {(surprise(knocking) > limit).sum()} of 40 knocking pumps")
