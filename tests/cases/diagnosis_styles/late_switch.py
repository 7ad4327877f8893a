import tensorflow as tf


class Network:
    noisy = True

    def __init__(self):
        self.weights = tf.Variable(tf.ones([64, 64]))

    def apply(self, x):
        if self.noisy:
            x = x + tf.random.normal(tf.shape(x))
        return tf.matmul(x, self.weights)


network = Network()
step = tf.function(lambda x: tf.reduce_mean(network.apply(x)))
batch = tf.ones([64, 64])
for _ in range(300):
    step(batch)
Network.noisy = False
step(batch)
print("done")
