"""One trace, many compilations

With jit_compile=True, an open input_signature stops the retracing, but XLA still compiles for each new shape.
Run it on the tensorflow backend, and see the compilations under the one trace in Cache, and the paddings in Retraces.
"""

import numpy as np
import tensorflow as tf

ANY_LENGTH = [tf.TensorSpec([None], tf.float32)]


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def loudness(clip):
    return tf.sqrt(tf.reduce_sum(clip * clip))


@tf.function(jit_compile=True, input_signature=ANY_LENGTH)
def padded_loudness(clip):
    return tf.sqrt(tf.reduce_sum(clip * clip))


clips = [np.ones(length, np.float32) for length in range(100, 196, 8)]
print("as they come:", sum(float(loudness(clip)) for clip in clips) // 1)
print("padded:      ", sum(float(padded_loudness(np.pad(clip, (0, -len(clip) % 64)))) for clip in clips) // 1)
