import tensorflow as tf


@tf.function
def total(batch):
    return tf.reduce_sum(batch)


for epoch in range(6):
    data = tf.data.Dataset.from_tensor_slices(tf.range(8.0)).map(lambda x: x * epoch).batch(4)
    print([float(total(batch)) for batch in data])
