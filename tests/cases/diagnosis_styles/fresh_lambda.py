import tensorflow as tf


@tf.function
def integrate(rule, grid):
    return tf.reduce_mean(rule(grid))


grid = tf.linspace(0.0, 1.0, 50)
for power in range(8):
    print(round(float(integrate(lambda x, n=power: x**n, grid)), 3))
