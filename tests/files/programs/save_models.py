"""Writes one file of each kind that TensorFlow and Keras write, into the current folder."""

import os

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2


class Lookup(tf.Module):
    def __init__(self):
        self.words = tf.saved_model.Asset(__file__)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
        self.scale = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string), tf.RaggedTensorSpec([None, None])])
    def __call__(self, words, rows):
        return tf.tanh(tf.cast(self.table.lookup(words), tf.float32) * self.scale) + tf.reduce_sum(rows)


tf.saved_model.save(Lookup(), "binary")
os.mkdir("text")
with open("binary/saved_model.pb", "rb") as binary, open("text/saved_model.pbtxt", "w") as text:
    text.write(text_format.MessageToString(saved_model_pb2.SavedModel.FromString(binary.read())))

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    count = tf.compat.v1.Variable(tf.zeros([], tf.uint8), use_resource=False)
    tf.tanh(tf.cast(count, tf.float32))
    session.run(count.initializer)
    tf.compat.v1.train.Saver().save(session, "./old.ckpt")
    tf.compat.v1.train.export_meta_graph("text.meta", as_text=True)

pixels, ids = tf.keras.Input([8], name="pixels"), tf.keras.Input([None], dtype="int32", name="ids")
words = tf.keras.layers.GlobalAveragePooling1D()(tf.keras.layers.Embedding(9, 8)(ids))
tf.keras.Model({"pixels": pixels, "ids": ids}, tf.keras.layers.Add()([pixels, words])).save("open.keras")
model = tf.keras.Sequential([tf.keras.Input([8]), tf.keras.layers.Dense(4, name="hidden")])
model.save("model.keras")
model.save("model.h5")
model.save_weights("model.weights.h5")
function = tf.function(tf.tanh).get_concrete_function(tf.TensorSpec([2]))
with open("model.tflite", "wb") as lite:
    lite.write(tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module()).convert())
tf.summary.create_file_writer("events").close()
