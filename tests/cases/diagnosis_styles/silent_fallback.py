import tensorflow as tf


def clip(x):
    return x * min(1.0, float(x.numpy().max()))


compiled = tf.function(clip)


def safely(x):
    try:
        return compiled(x)
    except AttributeError:
        return clip(x)


print([float(safely(tf.ones([2]))[0]) for _ in range(6)])
