"""A Sonnet convolutional network with batch normalisation spots scratches on tiles and is checkpointed."""
import os
import tempfile

import numpy as np
import sonnet as snt
import tensorflow as tf

tf.random.set_seed(28)
rng = np.random.default_rng(28)
tiles = rng.normal(0, 0.5, size=(840, 10, 10, 1)).astype("float32")
scratched = rng.integers(2, size=840)
tiles[np.arange(840), rng.integers(10, size=840), 2:8, 0] += 1.5 * scratched[:, None]
batches = tf.data.Dataset.from_tensor_slices((tiles[:640], scratched[:640])).shuffle(640).batch(64).prefetch(1)


class Inspector(snt.Module):
    def __init__(self):
        super().__init__()
        self.conv = snt.Conv2D(8, 3, with_bias=False)
        self.norm = snt.BatchNorm(create_scale=True, create_offset=True, decay_rate=0.9)
        self.head = snt.Linear(2)

    def __call__(self, images, is_training):
        features = tf.nn.relu(self.norm(self.conv(images), is_training=is_training))
        return self.head(tf.reduce_max(features, axis=[1, 2]))


model, optimizer = Inspector(), snt.optimizers.Adam(0.02)


@tf.function
def train_step(images, labels):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(images, is_training=True)))
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)


@tf.function
def accuracy(images, labels):
    return tf.reduce_mean(tf.cast(tf.argmax(model(images, is_training=False), axis=1) == labels, tf.float32))


held_out = tf.constant(tiles[640:]), tf.constant(scratched[640:])
with tempfile.TemporaryDirectory() as folder:
    checkpoint, best, path = tf.train.Checkpoint(model=model), -1.0, os.path.join(folder, "best")
    for epoch in range(8):
        for images, labels in batches:
            train_step(images, labels)
        score = float(accuracy(*held_out))
        if score > best:
            best = score
            checkpoint.write(path)
    checkpoint.read(path).assert_consumed()
    print(f"accuracy of the best checkpoint {float(accuracy(*held_out)):.3f}")
