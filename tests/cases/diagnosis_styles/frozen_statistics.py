import tensorflow as tf


class Normaliser(tf.Module):
    def __init__(self):
        super().__init__()
        self.mean = tf.zeros([3])

    def refit(self, rows):
        self.mean = tf.reduce_mean(rows, axis=0)

    @tf.function
    def __call__(self, rows):
        return rows - self.mean


normaliser = Normaliser()


@tf.function
def energy(rows):
    return tf.reduce_sum(tf.square(normaliser(rows)))


for shift in (0.0, 1.0, 2.0):
    rows = tf.ones([4, 3]) + shift
    print(float(energy(rows)))
    normaliser.refit(rows)
