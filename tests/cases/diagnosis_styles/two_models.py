import tensorflow as tf


class Counter(tf.Module):
    def __init__(self):
        super().__init__()
        self.total = None

    @tf.function
    def fit(self, x):
        if self.total is None:
            self.total = tf.Variable(0.0)
        return self.total.assign_add(x)


for counter in (Counter(), Counter()):
    for _ in range(3):
        print(float(counter.fit(tf.constant(1.0))))
