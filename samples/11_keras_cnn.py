"""A Keras model (needs TensorFlow)

Keras makes its own tf.functions, and each is tied to the line here that caused it. Open the training step under
`fit` in Graph, colour it by time, and switch to the graph as it ran to see what TensorFlow fused.
Run this one on the tensorflow backend.
"""

import numpy as np
from tensorflow import keras

keras.utils.set_random_seed(0)
rng = np.random.default_rng(0)

# Each noisy picture has one bright stripe, which either lies or stands.
labels = rng.integers(0, 2, 1024)
images = rng.normal(0, 0.3, (1024, 16, 16, 1)).astype("float32")
for image, standing, place in zip(images, labels, rng.integers(0, 16, 1024)):
    (image[:, place] if standing else image[place])[:] += 1.0

model = keras.Sequential(
    [
        keras.Input((16, 16, 1)),
        keras.layers.Conv2D(8, 3, activation="relu"),
        keras.layers.MaxPooling2D(),
        keras.layers.Conv2D(16, 3, activation="relu"),
        keras.layers.GlobalMaxPooling2D(),
        keras.layers.Dense(2, activation="softmax"),
    ]
)
model.compile(optimizer=keras.optimizers.Adam(0.01), loss="sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(images[:896], labels[:896], batch_size=32, epochs=3, verbose=2)

loss, accuracy = model.evaluate(images[896:], labels[896:], verbose=0)
print(f"accuracy on unseen pictures: {accuracy:.2f}")
print("predicted:", model.predict(images[:8], verbose=0).argmax(axis=1), "true:", labels[:8])
