"""A hand-written two-layer network with momentum sorts seeds into three varieties."""
import numpy as np
import tensorflow as tf

rng = np.random.default_rng(13)
variety = rng.integers(3, size=1250)
measures = (rng.normal(size=(3, 7))[variety] + rng.normal(0, 0.8, (1250, 7))).astype("float32")
targets = np.eye(3, dtype="float32")[variety]

shapes = [(7, 16), (16,), (16, 3), (3,)]
weights = [tf.Variable(rng.normal(0, 0.2, shape).astype("float32")) for shape in shapes]
velocities = [tf.Variable(tf.zeros(shape)) for shape in shapes]
rate = tf.Variable(0.05, trainable=False)


def logits(x):
    w1, b1, w2, b2 = weights
    return tf.matmul(tf.tanh(tf.matmul(x, w1) + b1), w2) + b2


@tf.function
def train_step(x, y):
    with tf.GradientTape() as tape:
        scores = logits(x)
        loss = tf.reduce_mean(tf.reduce_logsumexp(scores, axis=1) - tf.reduce_sum(scores * y, axis=1))
    for weight, velocity, grad in zip(weights, velocities, tape.gradient(loss, weights)):
        velocity.assign(0.9 * velocity + grad)
        weight.assign_sub(rate * velocity)
    return loss


for epoch in range(12):
    order = rng.permutation(1000)
    for start in range(0, 1000, 64):
        rows = order[start:start + 64]
        loss = train_step(tf.constant(measures[rows]), tf.constant(targets[rows]))
    rate.assign(rate * 0.85)

guesses = tf.argmax(logits(tf.constant(measures[1000:])), axis=1).numpy()
print(f"last loss {float(loss):.3f}, held-out accuracy {np.mean(guesses == variety[1000:]):.3f}")
