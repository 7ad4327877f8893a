import tensorflow as tf


def make_sampler(temperature):
    def cool(factor):
        nonlocal temperature
        temperature *= factor

    def scaled(logits):
        return logits / temperature

    @tf.function
    def sample(logits):
        return tf.nn.softmax(scaled(logits))

    return sample, cool


sample, cool = make_sampler(2.0)
for _ in range(4):
    print(sample(tf.constant([1.0, 2.0, 3.0])).numpy().round(3))
    cool(0.5)
