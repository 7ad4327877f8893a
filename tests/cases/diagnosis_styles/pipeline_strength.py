import tensorflow as tf

strength = 1.0


def brighten(pixel):
    return pixel * strength


images = tf.data.Dataset.from_tensor_slices(tf.range(4.0)).map(brighten).batch(4)
for epoch in range(3):
    for batch in images:
        print(batch.numpy())
    strength += 0.5
