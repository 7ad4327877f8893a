"""A subscription team fits a churn classifier with validation, early stopping and a CSV log."""
import os
import tempfile

import keras
import numpy as np

keras.utils.set_random_seed(1)
rng = np.random.default_rng(1)
usage = rng.normal(20.0, 5.0, size=(1130, 9)).astype("float32")
risk = 0.4 * (usage[:, 0] - usage[:, 3]) + rng.normal(size=len(usage))
left = (risk > 1.0).astype("float32")
x_train, x_val, x_test = np.split(usage, [810, 980])
y_train, y_val, y_test = np.split(left, [810, 980])

scale = keras.layers.Normalization()
scale.adapt(x_train)
model = keras.Sequential([
    keras.Input((9,)),
    scale,
    keras.layers.Dense(24, activation="relu"),
    keras.layers.Dropout(0.1),
    keras.layers.Dense(1, activation="sigmoid"),
])
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=[keras.metrics.AUC(name="auc")])

with tempfile.TemporaryDirectory() as folder:
    callbacks = [
        keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True),
        keras.callbacks.TerminateOnNaN(),
        keras.callbacks.CSVLogger(os.path.join(folder, "history.csv")),
    ]
    history = model.fit(x_train, y_train, validation_data=(x_val, y_val), batch_size=64, epochs=10,
                        callbacks=callbacks, verbose=0)

scores = model.evaluate(x_test, y_test, batch_size=64, verbose=0, return_dict=True)
print(f"{len(history.epoch)} epochs, test AUC {scores['auc']:.3f}")
