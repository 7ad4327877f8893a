"""A two-input rent model is saved as JSON and arrays, loaded again and checked against the original on new listings."""
import pathlib
import tempfile

import keras
import numpy as np

keras.utils.set_random_seed(9)
rng = np.random.default_rng(9)
premium = rng.normal(size=12)


def listings(count):
    flat = rng.normal(size=(count, 3)).astype("float32")
    district = rng.integers(12, size=count).astype("int32")
    rent = flat @ [0.8, 0.3, -0.2] + premium[district]
    return {"flat": flat, "district": district}, rent.astype("float32")


inputs = {"flat": keras.Input((3,), name="flat"), "district": keras.Input((), dtype="int32", name="district")}
joined = keras.layers.Concatenate()([inputs["flat"], keras.layers.Embedding(12, 3)(inputs["district"])])
model = keras.Model(inputs, keras.layers.Dense(1)(keras.layers.Dense(16, activation="relu")(joined)))
model.compile(keras.optimizers.Adam(0.02), "mse")
model.fit(*listings(750), epochs=5, verbose=0)

with tempfile.TemporaryDirectory() as folder:
    layout, weights = pathlib.Path(folder, "rent.json"), pathlib.Path(folder, "rent.npz")
    layout.write_text(model.to_json())
    np.savez(weights, *model.get_weights())

    restored = keras.models.model_from_json(layout.read_text())
    with np.load(weights) as arrays:
        restored.set_weights([arrays[name] for name in arrays.files])

fresh, truth = listings(333)
before = model.predict(fresh, batch_size=128, verbose=0)
after = restored.predict(fresh, batch_size=128, verbose=0)
np.testing.assert_allclose(before, after, atol=1e-5)
print(f"restored model agrees, MAE {np.abs(after[:, 0] - truth).mean():.3f}")
