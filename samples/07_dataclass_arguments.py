"""Dataclasses as arguments

A plain dataclass is refused with a TypeError, whether the function changes it in place or returns a new one.
A frozen one is keyed by its values, so new values retrace. One that can flatten itself is keyed by the tensors and
arrays inside it, however nested, and is traced once. Compare the keys of `advance` and `drift` in Cache.
"""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf


@dataclass
class Plain:
    position: object


@dataclass(frozen=True)
class Frozen:
    speed: float


@dataclass
class Flattenable:
    position: object
    anchor: object = None

    def __tf_flatten__(self):
        return (), (self.position, self.anchor)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(*components)


@tf.function
def move_in_place(state):
    state.position += 1.0


@tf.function
def move_anew(state):
    return Plain(state.position + 1.0)


@tf.function
def advance(position, settings):
    return position + settings.speed


@tf.function
def drift(state):
    return Flattenable(state.position + state.anchor.position, state.anchor)


for move in (move_in_place, move_anew):
    try:
        move(Plain(tf.constant(0.0)))
    except TypeError:
        print(f"{move.__name__}: TypeError, a plain dataclass cannot be a cache key")

all_settings = [Frozen(1.0), Frozen(1.0), Frozen(2.0)]
for settings in all_settings:
    advance(tf.constant(0.0), settings)
print("frozen, two distinct values:", advance.experimental_get_tracing_count(), "traces")

try:
    state = Flattenable(tf.zeros([2]), Flattenable(np.ones(2, np.float32)))
    for _ in range(3):
        state = drift(state)
    print("flattenable:", state.position.numpy(), drift.experimental_get_tracing_count(), "trace")
except TypeError:
    print("flattenable: TensorFlow 2.14 does not know __tf_flatten__")
