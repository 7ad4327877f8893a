"""Export to SavedModel

A SavedModel holds traces, and no Python. Saving traces `scale` again: see the cause `context` in Retraces.
The loaded function accepts what was traced, and nothing else. Give a folder as an argument to keep the model.
"""

import sys
import tempfile

import tensorflow as tf


class Scaler(tf.Module):
    def __init__(self):
        super().__init__()
        self.factor = tf.Variable(3.0, name="factor")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.float32, name="values")])
    def scale(self, values):
        return values * self.factor


scaler = Scaler()
print("original:", scaler.scale([1.0, 2.0]).numpy())

with tempfile.TemporaryDirectory() as scratch:
    folder = sys.argv[1] if len(sys.argv) > 1 else scratch
    tf.saved_model.save(scaler, folder, signatures=scaler.scale)
    loaded = tf.saved_model.load(folder)

print("loaded:  ", loaded.scale([1.0, 2.0]).numpy())
print("served:  ", loaded.signatures["serving_default"](values=tf.constant([1.0, 2.0]))["output_0"].numpy())
try:
    loaded.scale(tf.constant([[1, 2]]))
except (TypeError, ValueError):
    print("a matrix of integers was never traced, so the loaded function rejects it")
