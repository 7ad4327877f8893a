import tensorflow as tf


def integrate(position, speed, until):
    time = 0.0
    while time < until:
        speed -= 0.0625 * position
        position += 0.0625 * speed
        time += 0.0625
    return position


@tf.function
def simulate(position):
    return integrate(position, tf.zeros_like(position), 5.0)


print(round(float(simulate(tf.constant(1.0))), 3))
