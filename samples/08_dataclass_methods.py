"""tf.function on a dataclass's method

A plain dataclass cannot have such a method: its instances are unhashable. With eq=False the call works, but the graph
keeps the field's value from when it was traced, and silently gives a wrong result after a change.
Findings points at the stale read. A tf.Variable field is the cure.
"""

from dataclasses import dataclass

import tensorflow as tf


@dataclass
class PlainGain:
    factor: float

    @tf.function
    def refused(self, x):
        return x * self.factor


@dataclass(eq=False)
class StaleGain:
    factor: float

    @tf.function
    def stale(self, x):
        return x * self.factor


@dataclass(eq=False)
class LiveGain:
    factor: tf.Variable

    @tf.function
    def live(self, x):
        return x * self.factor


one = tf.constant(1.0)
try:
    PlainGain(2.0).refused(one)
except TypeError:
    print("plain: TypeError")

gain = StaleGain(2.0)
before = float(gain.stale(one))
gain.factor = 5.0
print(f"eq=False: {before}, and after setting the factor to 5: {float(gain.stale(one))}")

gain = LiveGain(tf.Variable(2.0))
before = float(gain.live(one))
gain.factor.assign(5.0)
print(f"variable: {before}, and after setting the factor to 5: {float(gain.live(one))}")
