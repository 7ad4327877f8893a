"""A subclassed tf_keras model factorises film ratings and ranks the whole catalogue for one viewer."""
import numpy as np
import tensorflow as tf
import tf_keras as keras

keras.utils.set_random_seed(12)
rng = np.random.default_rng(12)
VIEWERS, FILMS = 60, 45
truth = rng.normal(size=(VIEWERS, 3)) @ rng.normal(size=(3, FILMS))
pairs = np.stack(np.divmod(rng.permutation(VIEWERS * FILMS)[:1900], FILMS), axis=1)
ratings = (truth[pairs[:, 0], pairs[:, 1]] + rng.normal(0, 0.1, len(pairs))).astype("float32")


class Factors(keras.Model):
    def __init__(self, rank):
        super().__init__()
        penalty = keras.regularizers.L2(1e-5)
        self.viewers = keras.layers.Embedding(VIEWERS, rank, embeddings_regularizer=penalty)
        self.films = keras.layers.Embedding(FILMS, rank, embeddings_regularizer=penalty)

    def call(self, pair):
        return tf.reduce_sum(self.viewers(pair[:, 0]) * self.films(pair[:, 1]), axis=1, keepdims=True)


model = Factors(rank=4)
model.compile(keras.optimizers.Adam(0.05), "mse", metrics=[keras.metrics.RootMeanSquaredError(name="rmse")])
history = model.fit(pairs, ratings, validation_split=0.15, batch_size=100, epochs=10, verbose=0,
                    callbacks=[keras.callbacks.EarlyStopping(patience=2, restore_best_weights=True)])

catalogue = np.stack([np.full(FILMS, 7), np.arange(FILMS)], axis=1)
scores = model.predict(catalogue, verbose=0)[:, 0]
print(f"RMSE {min(history.history['val_rmse']):.3f}, best films for viewer 7: {np.argsort(-scores)[:3]}")
