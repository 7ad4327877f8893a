"""Leaves captures as TensorBoard's profiler does. The later one in logs/ begins and ends inside a call."""

import threading
import time

import tensorflow as tf

weights = tf.Variable(tf.ones([64, 64]))


@tf.function
def train_step(x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.nn.relu(tf.matmul(x, weights)))
    weights.assign_sub(1e-6 * tape.gradient(loss, weights))
    return loss


@tf.function(jit_compile=True)
def energy(x):
    return tf.reduce_sum(tf.tanh(x @ x))


@tf.function
def scale(x, factor):
    return tf.cos(x) * factor


train_step(tf.ones([64, 64]))
dataset = tf.data.Dataset.range(4).map(lambda i: tf.fill([64, 64], tf.cast(i, tf.float32))).prefetch(1)
tf.profiler.experimental.start("logs/whole")
for step, x in enumerate(dataset):
    with tf.profiler.experimental.Trace("train", step_num=step):
        train_step(x)
        energy(x)
        tf.sqrt(x)
for factor in range(2, 17):
    scale(x, factor)
tf.profiler.experimental.stop()


def slowly(x):
    time.sleep(0.02)
    return x


for name, calls in (("serial", None), ("parallel", 2)):
    loaded = tf.data.Dataset.range(40).batch(2)
    batches = iter(loaded.map(lambda x: tf.numpy_function(slowly, [x], tf.int64), num_parallel_calls=calls).prefetch(1))
    next(batches)
    tf.profiler.experimental.start(f"input/{name}")
    list(batches)
    tf.profiler.experimental.stop()

inside, started, worked, stopped = (threading.Event() for _ in range(4))


def meet(arrived, awaited):
    arrived.set()
    awaited.wait()
    return 1.0


@tf.function
def long_call(x):
    first = tf.numpy_function(lambda: meet(inside, started), [], tf.float64)
    product = tf.matmul(x * tf.cast(first, tf.float32), x)
    return tf.numpy_function(lambda _: meet(worked, stopped), [product], tf.float64)


time.sleep(1.1)  # A capture's folder is named after its second.
caller = threading.Thread(target=long_call, args=(x,))
caller.start()
inside.wait()
tf.profiler.experimental.start("logs/cut")
started.set()
worked.wait()
tf.profiler.experimental.stop()
stopped.set()
caller.join()
