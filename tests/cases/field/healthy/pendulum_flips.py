"""Runge-Kutta steps advance a batch of driven pendulums until half of them have swung over the top."""
import numpy as np
import tensorflow as tf

DT, DAMPING, FREQUENCY = 0.02, 0.2, 0.7
drive = tf.constant(np.linspace(0.2, 1.2, 256), tf.float32)


def slope(time, state):
    angle, speed = state[0], state[1]
    return tf.stack([speed, drive * tf.cos(FREQUENCY * time) - tf.sin(angle) - DAMPING * speed])


@tf.function
def advance(time, state, widest, steps):
    for _ in tf.range(steps):
        k1 = slope(time, state)
        k2 = slope(time + DT / 2, state + DT / 2 * k1)
        k3 = slope(time + DT / 2, state + DT / 2 * k2)
        k4 = slope(time + DT, state + DT * k3)
        state = state + DT / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        widest = tf.maximum(widest, tf.abs(state[0]))
        time = time + DT
    return time, state, widest


time, state, widest = tf.constant(0.0), tf.zeros([2, 256]), tf.zeros([256])
steps_per_frame = tf.constant(10)
flipped = []
for frame in range(200):
    time, state, widest = advance(time, state, widest, steps_per_frame)
    flipped.append(np.mean(widest.numpy() > np.pi))
    if flipped[-1] >= 0.5:
        break

print(f"{flipped[-1]:.0%} flipped after {float(time):.1f} s ({len(flipped)} frames)")
