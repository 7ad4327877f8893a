"""A tf_keras GRU with a learning-rate schedule forecasts the next six hours of electricity demand."""
import numpy as np
import tf_keras as keras

keras.utils.set_random_seed(11)
rng = np.random.default_rng(11)
hours = np.arange(900)
demand = np.sin(2 * np.pi * hours / 24) + 0.4 * np.sin(2 * np.pi * hours / 168) + rng.normal(0, 0.1, 900)
windows = np.lib.stride_tricks.sliding_window_view(demand.astype("float32"), 30)
past, future = windows[:, :24, None], windows[:, 24:]


def schedule(epoch, rate):
    return rate if epoch < 2 else 0.7 * rate


model = keras.Sequential([
    keras.layers.InputLayer(input_shape=(24, 1)),
    keras.layers.GRU(12),
    keras.layers.Dense(6),
])
model.compile(keras.optimizers.Adam(0.03), "mse")
model.fit(past[:700], future[:700], batch_size=64, epochs=5, verbose=0,
          callbacks=[keras.callbacks.LearningRateScheduler(schedule), keras.callbacks.TerminateOnNaN()])

forecast = model.predict(past[730:], batch_size=64, verbose=0)
error = np.abs(forecast - future[730:]).mean()
baseline = np.abs(past[730:, -1] - future[730:]).mean()
print(f"MAE {error:.3f} against {baseline:.3f} for repeating the last value")
