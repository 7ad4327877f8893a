import tensorflow as tf


class Model:
    training = False

    def layer(self, x):
        return x * 0.5 if self.training else x

    @tf.function
    def run(self, x, training):
        self.training = training
        return self.layer(x)


model = Model()
for training in (True, False, True, False, True):
    print(float(model.run(tf.constant(2.0), training)))
