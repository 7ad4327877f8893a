"""A loop of scalar ops inside a function that is called once."""

import tensorflow as tf


def simulate(steps):
    position, speed, dt = tf.constant(1.0), tf.constant(0.0), tf.constant(0.01)
    for _ in range(steps):  # eager_hot_loop
        speed = speed - position * dt
        position = position + speed * dt
    return position


print(float(simulate(4000)))
