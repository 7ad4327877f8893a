"""Mistakes that reach the engine's core raise an exception, and leave it working."""

import pytest

SCRIPT = """
import numpy as np
import tensorflow as tf

def raises(kind, action):
    try:
        action()
    except kind:
        assert tf.executing_eagerly() and int(tf.function(lambda x: x + 1)(1)) == 2
    else:
        raise AssertionError(f"nothing raised {kind}")

endless = []
endless.append(endless)
raises(ValueError, lambda: tf.constant(endless))
raises(RecursionError, lambda: tf.function(lambda x: 0)(endless))
raises(tf.errors.ResourceExhaustedError, lambda: tf.constant(0.0, shape=[2**24, 2**24]))
raises(tf.errors.InvalidArgumentError, lambda: tf.constant(0.0, shape=[2**40, 2**40]))
raises(ValueError, lambda: tf.constant(np.array(["2020"], "datetime64[Y]")))
raises(ValueError, lambda: tf.constant(np.datetime64("2020")))
raises(ValueError, lambda: tf.constant([[], [1]]))
raises(ValueError, lambda: tf.constant([[], 1]))
raises(ValueError, lambda: tf.constant([1, []]))
raises(TypeError, lambda: tf.Tensor())
raises(Exception, lambda: tf.Variable.__new__(tf.Variable) + 1)
raises(TypeError, lambda: tf.raw_ops.AddV2(x=1))
raises(TypeError, lambda: tf.raw_ops.AddV2(x=1, y=1, z=1))
handle = tf.Variable(1).handle
raises(tf.errors.InvalidArgumentError, lambda: tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float64))
raises(tf.errors.InvalidArgumentError, lambda: tf.raw_ops.Placeholder(dtype=tf.float32))
raises(tf.errors.InvalidArgumentError, tf.function(lambda: tf.raw_ops.Placeholder(dtype=tf.float32)))
raises(TypeError, tf.function(lambda: tf.reshape(tf.ones([6]), [None, 3])))

@tf.function
def forever(n):
    return forever(n + 1)
raises(Exception, lambda: forever(0))

@tf.custom_gradient
def too_few(a, b):
    return a * b, lambda upstream: upstream
v = tf.Variable(1.0)
with tf.GradientTape() as tape:
    y = too_few(v, v)
raises(ValueError, lambda: tape.gradient(y, v))

divide = tf.function(lambda x: (x + 1) // x)
raises(tf.errors.InvalidArgumentError, lambda: divide(tf.zeros([9000], tf.int32)))
assert int(divide(tf.ones([9000], tf.int32))[0]) == 2
"""


@pytest.mark.asan
def test_mistakes_raise(record):
    recorded = record(SCRIPT)
    assert recorded.status == 0, recorded.stderr
    assert recorded.rows("SELECT text FROM notice") == []
