"""A sparse variational Gaussian process maps contaminated soil from minibatches of yes-or-no samples."""
import gpflow
import numpy as np
import tensorflow as tf
import tf_keras

tf.random.set_seed(22)
rng = np.random.default_rng(22)
sites = rng.uniform(-2, 2, size=(1800, 2))
tainted = (np.sin(1.5 * sites[:, :1]) + sites[:, 1:] + rng.normal(0, 0.3, (1800, 1)) > 0).astype("float64")
TRAIN = 1500

model = gpflow.models.SVGP(gpflow.kernels.SquaredExponential(lengthscales=[1.0, 1.0]), gpflow.likelihoods.Bernoulli(),
                           inducing_variable=sites[:20].copy(), num_data=TRAIN)
gpflow.set_trainable(model.inducing_variable, False)
batches = tf.data.Dataset.from_tensor_slices((sites[:TRAIN], tainted[:TRAIN])).shuffle(TRAIN).repeat().batch(100)
optimizer = tf_keras.optimizers.Adam(0.05)


@tf.function
def train_step(batch):
    with tf.GradientTape() as tape:
        loss = model.training_loss(batch)
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    return loss


log = []
for step, batch in enumerate(batches.take(200).prefetch(1), start=1):
    loss = train_step(batch)
    if step % 50 == 0:
        log.append(round(-float(loss)))

chance, _ = model.predict_y(sites[TRAIN:])
print(f"ELBO {log}, accuracy {np.mean((chance.numpy() > 0.5) == tainted[TRAIN:]):.3f}")
