import tensorflow as tf


class Particle:
    def __init__(self, speed):
        self.speed = tf.constant(speed)

    @tf.function
    def energy(self):
        return 0.5 * tf.square(self.speed)


for speed in range(7):
    particle = Particle(float(speed))
    print(float(particle.energy()))
