"""An agronomist trains three networks on bootstrap samples and reads their disagreement as uncertainty."""
import keras
import numpy as np

keras.utils.set_random_seed(5)
rng = np.random.default_rng(5)
weather = rng.normal(size=(500, 4)).astype("float32")
harvest = (np.tanh(weather[:, 0]) - 0.3 * weather[:, 1] ** 2 + rng.normal(0, 0.1, 500)).astype("float32")


def train_member(index):
    member = keras.Sequential([
        keras.Input((4,)),
        keras.layers.Dense(24, activation="swish"),
        keras.layers.Dense(1),
    ], name=f"member_{index}")
    member.compile(keras.optimizers.RMSprop(0.02), keras.losses.Huber())
    sample = rng.integers(len(weather), size=len(weather))
    member.fit(weather[sample], harvest[sample], batch_size=64, epochs=8, verbose=0)
    return member


members = [train_member(index) for index in range(3)]
inputs = keras.Input((4,))
committee = keras.Model(inputs, keras.layers.Concatenate()([member(inputs) for member in members]))

usual = rng.normal(size=(150, 4)).astype("float32")
extreme = rng.normal(0, 4, size=(70, 4)).astype("float32")
for name, seasons in [("usual", usual), ("extreme", extreme)]:
    votes = committee.predict(seasons, verbose=0)
    print(f"{name} seasons: mean {votes.mean():.2f}, disagreement {votes.std(axis=1).mean():.3f}")
