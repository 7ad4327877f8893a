from dataclasses import dataclass

import tensorflow as tf


@dataclass(eq=False)
class Options:
    rate: float = 0.1
    label: str = "run"


value = tf.Variable(5.0)


@tf.function
def update(options):
    for _ in tf.range(3):
        value.assign_sub(options.rate * value)


options = Options()
for stage in range(3):
    update(options)
    options.rate /= 2
print(float(value))
