"""Gradient descent on the pixels fills the holes in a noisy picture, at three strengths of smoothing."""
import numpy as np
import tensorflow as tf

rng = np.random.default_rng(15)
rows, cols = np.mgrid[:64, :64]
clean = (0.2 + 0.6 * ((rows - 30) ** 2 + (cols - 36) ** 2 < 300)).astype("float32")
known = tf.constant((rng.random(clean.shape) > 0.3).astype("float32"))
damaged = known * tf.constant((clean + rng.normal(0, 0.1, clean.shape)).astype("float32"))
picture = tf.Variable(damaged)


def roughness(image):
    down = image[1:, :-1] - image[:-1, :-1]
    across = image[:-1, 1:] - image[:-1, :-1]
    return tf.reduce_sum(tf.sqrt(down * down + across * across + 1e-3))


@tf.function
def descend(smoothing):
    with tf.GradientTape() as tape:
        cost = tf.reduce_sum(known * tf.square(picture - damaged)) + smoothing * roughness(picture)
    picture.assign(tf.clip_by_value(picture - 0.04 * tape.gradient(cost, picture), 0.0, 1.0))
    return cost


for strength in (0.05, 0.1, 0.2):
    picture.assign(damaged)
    smoothing = tf.constant(strength)
    for _ in range(250):
        cost = descend(smoothing)
    psnr = -10 * np.log10(np.mean((picture.numpy() - clean) ** 2))
    print(f"smoothing {strength}: cost {float(cost):.1f}, PSNR {psnr:.1f} dB")
