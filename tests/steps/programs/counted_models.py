"""Trains ResNet-50 or a small transformer, and prints the forward FLOPs that follow from its layers' settings."""

import json
import math
import sys

import keras
import numpy as np
from keras import layers

BATCH, WORDS, HEADS = 4, 128, 4


def transformer():
    given = keras.Input((WORDS,), dtype="int32")
    value = layers.Embedding(1000, 128)(given)
    for hidden in (256, 768):
        value = layers.LayerNormalization()(value + layers.MultiHeadAttention(HEADS, 32)(value, value))
        value = layers.LayerNormalization()(value + layers.Dense(128)(layers.Dense(hidden, activation="relu")(value)))
    return keras.Model(given, layers.Dense(10, activation="softmax")(layers.GlobalAveragePooling1D()(value)))


def flops_of(layer):
    if isinstance(layer, (layers.Conv2D, layers.Dense)):
        return 2 * BATCH * math.prod(layer.output.shape[1:-1]) * math.prod(layer.kernel.shape)
    if isinstance(layer, layers.MultiHeadAttention):
        return 2 * BATCH * WORDS * HEADS * 32 * (4 * 128 + 2 * WORDS)
    return 0


if sys.argv[1] == "resnet":
    model = keras.applications.ResNet50(weights=None, input_shape=(128, 128, 3), classes=10)
    x = np.ones((BATCH * 16, 128, 128, 3), "float32")
else:
    model, x = transformer(), np.ones((BATCH * 70, WORDS), "int32")
model.compile("sgd", "sparse_categorical_crossentropy")
model.fit(x, np.zeros(len(x)), batch_size=BATCH, verbose=0)
print(json.dumps({"flops": sum(map(flops_of, model.layers))}))
