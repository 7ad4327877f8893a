import tensorflow as tf


class Smoother:
    def __init__(self):
        self.level = tf.zeros([])

    @tf.function
    def advance(self, reading):
        level = 0.5 * self.level + 0.5 * reading
        self.level = level
        return level


smoother = Smoother()
print([float(smoother.advance(tf.constant(4.0))) for _ in range(4)])
