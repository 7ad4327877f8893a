import tensorflow as tf


@tf.function
def rollout(state):
    states = []
    for _ in tf.range(4):
        state = tf.tanh(state)
        states.append(state)
    return tf.stack(states)


print(rollout(tf.ones([2])))
