import keras
import numpy as np

model = keras.Sequential([keras.Input((40,)), keras.layers.Dense(16, activation="relu"), keras.layers.Dense(1)])
model.compile("adam", "mse")
x = np.random.default_rng(0).normal(size=(630, 40)).astype("float32")
model.fit(x, x[:, :1], batch_size=32, epochs=3, verbose=0)
print(model.predict(x[:64], verbose=0).shape)
