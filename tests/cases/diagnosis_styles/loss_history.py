import tensorflow as tf


class Trainer:
    def __init__(self):
        self.history = []
        self.weight = tf.Variable(3.0)

    @tf.function
    def step(self):
        loss = tf.square(self.weight)
        self.weight.assign(0.5 * self.weight)
        self.history.append(loss)


trainer = Trainer()
for _ in range(3):
    trainer.step()
print(tf.add_n(trainer.history) / 3.0)
