"""A chain of trainable bijectors bends a normal distribution to fit skewed rainfall totals."""
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
import tf_keras

tfd, tfb = tfp.distributions, tfp.bijectors
rng = np.random.default_rng(27)
rain = tf.constant(rng.gamma(2.0, 6.0, size=1500), tf.float32)


def positive(value):
    return tfp.util.TransformedVariable(value, tfb.Softplus())


warp = tfb.Chain([
    tfb.Exp(),
    tfb.Shift(tf.Variable(2.0)),
    tfb.Scale(positive(1.0)),
    tfb.SinhArcsinh(skewness=tf.Variable(0.0), tailweight=positive(1.0)),
])
model = tfd.TransformedDistribution(tfd.Normal(0.0, 1.0), warp)
variables = model.trainable_variables
optimizer = tf_keras.optimizers.Adam(0.03)


@tf.function
def train_step(totals):
    with tf.GradientTape() as tape:
        loss = -tf.reduce_mean(model.log_prob(totals))
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
    return loss


previous = np.inf
for step in range(1, 401):
    loss = train_step(rain)
    if step % 25 == 0:
        if previous - float(loss) < 1e-4:
            break
        previous = float(loss)

levels = [0.5, 0.9, 0.99]
print(f"{step} steps, fitted quantiles {model.quantile(levels).numpy().round(1)}")
print(f"empirical quantiles {np.quantile(rain.numpy(), levels).round(1)}")
