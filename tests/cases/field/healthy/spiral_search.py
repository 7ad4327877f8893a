"""A student searches a small grid of depths and widths for a classifier of two spiral arms."""
import itertools

import keras
import numpy as np

keras.utils.set_random_seed(4)
rng = np.random.default_rng(4)
arm = rng.integers(2, size=900)
turn = rng.uniform(0.5, 5.0, size=900)
points = np.stack([np.cos(turn + np.pi * arm), np.sin(turn + np.pi * arm)], axis=1) * turn[:, None] / 2
points = (points + rng.normal(0, 0.08, points.shape)).astype("float32")
x_train, x_val, x_test = np.split(points, [600, 750])
y_train, y_val, y_test = np.split(arm, [600, 750])


def build(depth, width):
    inputs = hidden = keras.Input((2,))
    for _ in range(depth):
        hidden = keras.layers.Dense(width, activation="relu")(hidden)
    model = keras.Model(inputs, keras.layers.Dense(2)(hidden))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.02), loss, metrics=["accuracy"])
    return model


best_loss, best_model, best_config = np.inf, None, None
for depth, width in itertools.product([1, 2], [8, 32]):
    model = build(depth, width)
    model.fit(x_train, y_train, batch_size=50, epochs=6, verbose=0)
    loss, _ = model.evaluate(x_val, y_val, batch_size=50, verbose=0)
    if loss < best_loss:
        best_loss, best_model, best_config = loss, model, (depth, width)

_, accuracy = best_model.evaluate(x_test, y_test, batch_size=50, verbose=0)
print(f"best depth and width {best_config}, test accuracy {accuracy:.3f}")
