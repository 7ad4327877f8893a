import tensorflow as tf


class Positions(tf.Module):
    def __init__(self):
        super().__init__()
        self.table = None

    def build(self, width):
        self.table = tf.cast(tf.range(width), tf.float32) / 10.0

    @tf.function
    def __call__(self, x):
        if self.table is None:
            self.build(x.shape[1])
        return x + self.table


positions = Positions()
for rows in (2, 3):
    print(positions(tf.ones([rows, 4])).shape)
