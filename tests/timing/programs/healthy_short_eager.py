"""A few hundred eager ops and a short wait: too little to be worth anybody's time."""

import tensorflow as tf

weights = tf.Variable(tf.ones([4, 1]))
for batch in tf.data.Dataset.from_tensor_slices(tf.ones([160, 4])).batch(4):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(batch @ weights))
    weights.assign_sub(0.01 * tape.gradient(loss, weights))
