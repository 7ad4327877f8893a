import keras
import tensorflow as tf

backbone = keras.layers.Dense(4, trainable=False)
model = keras.Sequential([keras.Input((4,)), backbone, keras.layers.Dense(1)])


@tf.function
def train(x):
    variables = model.trainable_variables
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(x) - 1.0))
    for variable, gradient in zip(variables, tape.gradient(loss, variables)):
        variable.assign_sub(0.1 * gradient)


for epoch in range(4):
    backbone.trainable = epoch >= 2
    train(tf.ones([8, 4]))
