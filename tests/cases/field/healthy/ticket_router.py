"""A help desk routes short tickets to three teams with TextVectorization and an LSTM."""
import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(8)
rng = np.random.default_rng(8)
TOPICS = {
    "billing": ["invoice", "refund", "charge", "receipt"],
    "access": ["password", "login", "locked", "username"],
    "shipping": ["parcel", "courier", "delivery", "tracking"],
}
FILLER = "hello please my the again today help with about thanks still problem".split()
teams = list(TOPICS)


def ticket(team):
    words = [*rng.choice(FILLER, rng.integers(2, 9)), *rng.choice(TOPICS[team], 2)]
    return " ".join(rng.permutation(words))


labels = rng.integers(3, size=620)
texts = [ticket(teams[label]) for label in labels]
vectorize = keras.layers.TextVectorization(max_tokens=50, output_sequence_length=10)
vectorize.adapt(texts[:500])
tokens = vectorize(tf.constant(texts))
train = tf.data.Dataset.from_tensor_slices((tokens[:500], labels[:500])).shuffle(500).batch(32).prefetch(1)
valid = tf.data.Dataset.from_tensor_slices((tokens[500:], labels[500:])).batch(32)

model = keras.Sequential([
    keras.Input((10,), dtype="int64"),
    keras.layers.Embedding(vectorize.vocabulary_size(), 12, mask_zero=True),
    keras.layers.LSTM(16),
    keras.layers.Dense(3, activation="softmax"),
])
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(train, validation_data=valid, epochs=3, verbose=0).history

inbox = tf.constant(["Please refund the charge", "My login is locked again", "Problem with parcel tracking"])
routed = model.predict(vectorize(inbox), verbose=0).argmax(axis=1)
print(f"accuracy {history['val_accuracy'][-1]:.2f}, routed to {[teams[i] for i in routed]}")
