from dataclasses import dataclass

import tensorflow as tf


@dataclass
class Scaler:
    factor: float

    @tf.function
    def apply(self, x):
        return self.factor * x


scaler = Scaler(2.0)
print(scaler.apply(tf.ones([2])))
