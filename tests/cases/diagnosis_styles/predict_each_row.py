import keras
import numpy as np

model = keras.Sequential([keras.Input((5,)), keras.layers.Dense(32), keras.layers.Dense(1)])
rows = np.ones((55, 1, 5), np.float32)
print(len([model.predict_on_batch(row) for row in rows]))
