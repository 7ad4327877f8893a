import numpy as np
import tensorflow as tf


class Agent:
    def __init__(self):
        self.rng = np.random.default_rng(1)
        self.weights = tf.Variable(tf.ones([3]))

    def noise(self):
        return self.rng.normal(size=3).astype("float32")

    @tf.function
    def act(self, state):
        return self.weights * state + self.noise()


agent = Agent()
for _ in range(3):
    print(agent.act(tf.ones([3])).numpy().round(2))
