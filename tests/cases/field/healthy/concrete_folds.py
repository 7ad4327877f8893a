"""A materials lab estimates the error of a concrete-strength regressor by four-fold cross-validation."""
import keras
import numpy as np
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

keras.utils.set_random_seed(3)
rng = np.random.default_rng(3)
mix = rng.uniform(0.5, 2.0, size=(430, 6)).astype("float32")
strength = (mix[:, 0] / mix[:, 1] + np.log(mix[:, 2]) + rng.normal(0, 0.05, len(mix))).astype("float32")


def new_regressor():
    model = keras.Sequential([
        keras.Input((6,)),
        keras.layers.Dense(32, activation="tanh"),
        keras.layers.Dense(1),
    ])
    model.compile(keras.optimizers.Adam(0.02), "mse", metrics=["mae"])
    return model


errors = []
for train, held_out in KFold(4, shuffle=True, random_state=3).split(mix):
    keras.backend.clear_session()
    scaler = StandardScaler().fit(mix[train])
    model = new_regressor()
    model.fit(scaler.transform(mix[train]), strength[train], batch_size=48, epochs=6, verbose=0)
    _, mae = model.evaluate(scaler.transform(mix[held_out]), strength[held_out], verbose=0)
    errors.append(mae)

print(f"cross-validated MAE {np.mean(errors):.3f} +/- {np.std(errors):.3f}")
