import numpy as np
import tensorflow as tf

config = {"debug": False, "rate": 0.1, "epoch": 0}
AUGMENT = False
value = tf.Variable(1.0)


@tf.function
def step(x):
    if config["debug"]:
        print("input", x, config["epoch"])
    if AUGMENT: x = x + np.random.rand()
    shift = np.random.rand() if AUGMENT else 0.0
    value.assign_sub(config.get("rate", 0.01) * (x + shift))


for epoch in range(5):
    config["epoch"] = epoch
    config["rate"] = 0.1
    step(tf.constant(1.0))
print(round(float(value), 2))
