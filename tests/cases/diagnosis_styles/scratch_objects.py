from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf


@dataclass
class Tape:
    items: list = field(default_factory=list)
    count: int = 0

    def push(self, value):
        self.items.append(value)
        self.count += 1


class Model:
    def encode(self, x):
        self.extra = tf.reduce_sum(x)
        return 2.0 * x

    @tf.function
    def run(self, x):
        tape = Tape()
        projection = np.random.RandomState(0).randn(3).astype("float32")
        self.terms = []
        for _ in range(3):
            x = self.encode(x) * projection
            tape.push(x)
            self.terms.append(self.extra)
        return tf.add_n(tape.items) / tape.count + tf.add_n(self.terms)


model = Model()
for _ in range(3):
    print(model.run(tf.ones([3])).shape)
