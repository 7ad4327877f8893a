"""A tiny generative adversarial network learns to scatter points on a ring."""
import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(7)
rng = np.random.default_rng(7)
angle = rng.uniform(0, 2 * np.pi, 2000)
ring = (np.stack([np.cos(angle), np.sin(angle)], 1) * rng.normal(2.0, 0.05, (2000, 1))).astype("float32")
batches = tf.data.Dataset.from_tensor_slices(ring).shuffle(2000).batch(128).prefetch(1)
NOISE = 4


def mlp(inputs, outputs):
    hidden = [keras.layers.Dense(32, activation="leaky_relu") for _ in range(2)]
    return keras.Sequential([keras.Input((inputs,)), *hidden, keras.layers.Dense(outputs)])


forger, judge = mlp(NOISE, 2), mlp(2, 1)
forger_opt = keras.optimizers.Adam(2e-3, beta_1=0.5)
judge_opt = keras.optimizers.Adam(2e-3, beta_1=0.5)


@tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32)])
def duel(real):
    noise = tf.random.normal([tf.shape(real)[0], NOISE])
    with tf.GradientTape() as forger_tape, tf.GradientTape() as judge_tape:
        on_fake = judge(forger(noise, training=True), training=True)
        on_real = judge(real, training=True)
        forger_loss = tf.reduce_mean(tf.nn.softplus(-on_fake))
        judge_loss = tf.reduce_mean(tf.nn.softplus(on_fake) + tf.nn.softplus(-on_real))
    forger_grads = forger_tape.gradient(forger_loss, forger.trainable_weights)
    judge_grads = judge_tape.gradient(judge_loss, judge.trainable_weights)
    forger_opt.apply_gradients(zip(forger_grads, forger.trainable_weights))
    judge_opt.apply_gradients(zip(judge_grads, judge.trainable_weights))
    return judge_loss


for epoch in range(30):
    for real in batches:
        loss = duel(real)

radii = np.linalg.norm(forger(tf.random.normal([500, NOISE])), axis=1)
print(f"judge loss {float(loss):.3f}, forged radius {radii.mean():.2f} +/- {radii.std():.2f}")
