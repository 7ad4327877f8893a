import tensorflow as tf


class Line:
    def __init__(self):
        self.slope = None

    def __call__(self, x):
        if self.slope is None:
            self.slope = tf.Variable(1.0)
        return self.slope * x


@tf.function
def train(model, x):
    return model(x)


first, second = Line(), Line()
first(tf.ones([]))
for model in (first, second):
    print(float(train(model, tf.ones([]))))
