"""Memory that keeps growing

Every step's whole prediction is kept, though only its mean is ever used. Memory shows the rise and the list behind it,
and what is alive at the peak of one step. Append `float(tf.reduce_mean(prediction))` instead, and the curve turns flat.
"""

import tensorflow as tf

tf.random.set_seed(0)
inputs = tf.random.normal([4000, 64])
first = tf.Variable(tf.random.normal([64, 256]) / 8, name="first")
second = tf.Variable(tf.random.normal([256, 400]) / 16, name="second")


@tf.function
def train_step(x):
    with tf.GradientTape() as tape:
        prediction = tf.tanh(tf.tanh(x @ first) @ second)
        loss = tf.reduce_mean(tf.square(prediction - 0.5))
    for variable, gradient in zip([first, second], tape.gradient(loss, [first, second])):
        variable.assign_sub(0.5 * gradient)
    return prediction


predictions = []
for _ in range(60):
    predictions.append(train_step(inputs))

print(f"mean prediction: {tf.reduce_mean(predictions[0]):.2f} at first, {tf.reduce_mean(predictions[-1]):.2f} at last")
