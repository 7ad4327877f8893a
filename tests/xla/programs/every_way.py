"""Has XLA compile in every way that the tests know of."""

import tempfile
import threading

import tensorflow as tf

weight = tf.Variable(2.0, name="weight")
ANY_LENGTH = [tf.TensorSpec([None])]


@tf.function(jit_compile=True, reduce_retracing=True)
def by_shape(batch):
    return tf.reduce_sum(batch["values"]) * batch["scale"]


for length in (1, 2, 3, 3, 3, 2):
    by_shape({"values": tf.ones([length]), "scale": tf.constant(1.0)})  # by_shape


@tf.function(jit_compile=True)
def by_value(offset, sizes):
    return tf.reduce_sum(tf.ones(sizes)) + offset


for offset, last in ((0.0, 1), (1.0, 1), (2.0, 2)):
    by_value(tf.constant(offset), tf.constant([1, 1, 1, last]))


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def inner(kept):
    return tf.reduce_sum(kept * kept)


@tf.function
def outer(values):
    return inner(tf.boolean_mask(values, values > 0))  # inner


for values in ([1.0, 1.0], [1.0, -1.0], [-1.0, 1.0]):
    outer(tf.constant(values))


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def loss(values):
    return tf.reduce_sum(values * weight)


for length in (1, 2):
    with tf.GradientTape() as tape:
        value = loss(tf.ones([length]))
    tape.gradient(value, weight)


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def in_pipeline(row):
    return tf.reduce_max(row)


list(tf.data.Dataset.range(1, 3).map(lambda length: in_pipeline(tf.ones([length]))))  # in_pipeline


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def threaded(values):
    return tf.reduce_min(values)


threaded.get_concrete_function()
threads = [threading.Thread(target=lambda n=n: threaded(tf.ones([n])), name=f"length {n}") for n in (5, 6)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

module = tf.Module()
module.served = tf.function(lambda rows: rows + 1, jit_compile=True, input_signature=ANY_LENGTH)
with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(module, folder, signatures=module.served)
    loaded = tf.saved_model.load(folder)
for length in (7, 8):
    loaded.signatures["serving_default"](rows=tf.ones([length]))  # loaded


@tf.function(input_signature=ANY_LENGTH)
def clustered(signal):
    return tf.reduce_sum(tf.tanh(tf.sin(signal) * weight + 1) * tf.exp(signal))


tf.config.optimizer.set_jit("autoclustering")
for length in (1, 2, 2, 2):
    clustered(tf.ones([length]))
tf.config.optimizer.set_jit(False)

model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse", jit_compile=True)
model.fit(tf.data.Dataset.from_tensor_slices((tf.ones([10, 2]), tf.ones([10, 1]))).batch(4), epochs=2, verbose=0)  # fit
