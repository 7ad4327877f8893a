import functools

import tensorflow as tf

calls = {}


def counted(function):
    calls["scale"] = 0

    @functools.wraps(function)
    def wrapper(x):
        calls["scale"] += 1
        return function(x)

    return wrapper


@tf.function
@counted
def scale(x):
    return 2.0 * x


print([float(scale(tf.constant(1.0))) for _ in range(3)], calls)
