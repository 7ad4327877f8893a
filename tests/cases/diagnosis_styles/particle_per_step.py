import tensorflow as tf


class Particle:
    def __init__(self, speed):
        self.speed = tf.constant(speed)

    @tf.function
    def energy(self):
        return 0.5 * tf.square(self.speed)


print([float(Particle(float(speed)).energy()) for speed in range(7)])
