import tensorflow as tf

rate = tf.Variable(0.5)
weights = tf.Variable(tf.ones([64, 64]))


@tf.function
def step(x, epoch):
    parts = [tf.reduce_mean(x * scale) for scale in (1.0, 2.0)]
    weights.assign_sub(rate * tf.matmul(x, x) / (1.0 + epoch))
    return tf.add_n(parts)


for epoch in range(60):
    x, scale = tf.ones([64, 64]) / 64, epoch
    rate.assign(0.5 / (1 + epoch))
    loss = step(x, tf.constant(float(epoch)))
print(float(loss))
