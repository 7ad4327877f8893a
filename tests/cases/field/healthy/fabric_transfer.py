"""A texture network trained on stripe direction is frozen, given a new head and fine-tuned on a second fabric task."""
import keras
import numpy as np

keras.utils.set_random_seed(2)
rng = np.random.default_rng(2)


def swatches(angles, count):
    labels = rng.integers(len(angles), size=count)
    theta = np.asarray(angles)[labels][:, None, None]
    rows, cols = np.mgrid[:12, :12]
    phase = rng.uniform(0, 6.28, size=(count, 1, 1))
    images = np.sin(1.3 * (rows * np.cos(theta) + cols * np.sin(theta)) + phase)
    images += rng.normal(0, 0.5, images.shape)
    return images[..., None].astype("float32"), labels


backbone = keras.Sequential([
    keras.Input((12, 12, 1)),
    keras.layers.Conv2D(8, 3, activation="relu"),
    keras.layers.Conv2D(12, 3, activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
])
source = keras.Sequential([backbone, keras.layers.Dense(4, activation="softmax")])
source.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
source.fit(*swatches([0.0, 0.8, 1.6, 2.4], 600), epochs=3, verbose=0)

x, y = swatches([0.3, 1.9], 200)
backbone.trainable = False
target = keras.Sequential([backbone, keras.layers.Dense(2, activation="softmax")])
target.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"])
frozen = target.fit(x, y, validation_split=0.25, epochs=3, verbose=0)

# The change of trainable weights takes effect only after compiling again.
backbone.trainable = True
target.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy", metrics=["accuracy"])
tuned = target.fit(x, y, validation_split=0.25, initial_epoch=3, epochs=6, verbose=0)
print(f"validation loss: frozen {frozen.history['val_loss'][-1]:.3f}, tuned {tuned.history['val_loss'][-1]:.3f}")
