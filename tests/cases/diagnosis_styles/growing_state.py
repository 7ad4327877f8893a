from typing import NamedTuple

import tensorflow as tf


class State(NamedTuple):
    query: tf.Tensor
    keys: tf.Tensor


class Decoder(tf.Module):
    @tf.function
    def attend(self, state, scale=0.5):
        return scale * tf.reduce_sum(state.keys * state.query, axis=0)


decoder = Decoder()
state = State(tf.ones([4]), tf.ones([1, 4]))
for _ in range(7):
    row = decoder.attend(state)
    state = State(state.query, tf.concat([state.keys, row[None]], axis=0))
print(state.keys.shape)
