import tensorflow as tf

from helpers import settings


def decay(config, weights):
    return config["decay"] * tf.reduce_sum(tf.square(weights))


@tf.function
def penalty(weights):
    options = settings.TRAINING
    return decay(options, weights)


weights = tf.ones([8])
for epoch in range(4):
    settings.TRAINING["epoch"] = epoch
    if epoch == 2:
        settings.TRAINING["decay"] = 0.5
    print(float(penalty(weights)))
