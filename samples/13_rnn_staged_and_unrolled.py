"""An RNN, staged and unrolled

Both functions compute the same states. `staged` has one While node, and one trace for every length. `unrolled` has
a copy of the cell for each step, and is traced anew for each length. Compare their graphs and their trace times.
"""

import numpy as np
import tensorflow as tf

rng = np.random.default_rng(0)
wx = tf.Variable(rng.normal(0, 0.3, (8, 16)).astype(np.float32), name="wx")
wh = tf.Variable(rng.normal(0, 0.2, (16, 16)).astype(np.float32), name="wh")


def cell(x, state):
    return tf.tanh(x @ wx + state @ wh)


@tf.function(input_signature=[tf.TensorSpec([None, 4, 8])])
def staged(sequence):
    state = tf.zeros([4, 16])
    states = tf.TensorArray(tf.float32, size=len(sequence))
    for step in tf.range(len(sequence)):
        state = cell(sequence[step], state)
        states = states.write(step, state)
    return states.stack()


@tf.function
def unrolled(sequence):
    states = [tf.zeros([4, 16])]
    for step in range(len(sequence)):
        states.append(cell(sequence[step], states[-1]))
    return tf.stack(states[1:])


for length in (40, 80, 120):
    sequence = tf.constant(rng.normal(size=(length, 4, 8)).astype(np.float32))
    print(f"{length} steps: same states: {np.allclose(staged(sequence), unrolled(sequence), atol=1e-5)}")
print(f"traces: staged {staged.experimental_get_tracing_count()}, unrolled {unrolled.experimental_get_tracing_count()}")
