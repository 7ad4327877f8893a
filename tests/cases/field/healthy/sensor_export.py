"""A tf.Module learns a sensor's calibration curve and is exported as a SavedModel that counts its readings."""
import tempfile

import numpy as np
import tensorflow as tf

VECTOR = tf.TensorSpec([None], tf.float32)


class Calibration(tf.Module):
    def __init__(self, degree):
        super().__init__()
        self.coefficients = tf.Variable(tf.zeros([degree + 1]))
        self.served = tf.Variable(0, trainable=False)

    def curve(self, volts):
        return tf.math.polyval(tf.unstack(self.coefficients), volts)

    @tf.function(input_signature=[VECTOR, VECTOR])
    def learn(self, volts, reference):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.curve(volts) - reference))
        self.coefficients.assign_sub(0.5 * tape.gradient(loss, self.coefficients))
        return loss

    @tf.function(input_signature=[VECTOR])
    def convert(self, volts):
        self.served.assign_add(tf.size(volts))
        return {"pressure": self.curve(volts)}


rng = np.random.default_rng(16)
raw = rng.uniform(-1, 1, 400)
volts = tf.constant(raw, tf.float32)
reference = tf.constant(1.0 + 2.0 * raw - 0.5 * raw ** 2 + rng.normal(0, 0.02, 400), tf.float32)
calibration = Calibration(degree=3)
for _ in range(300):
    loss = calibration.learn(volts, reference)

with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(calibration, folder, signatures=calibration.convert)
    deployed = tf.saved_model.load(folder)
    serve = deployed.signatures["serving_default"]
    means = [float(tf.reduce_mean(serve(volts=tf.linspace(-1.0, 1.0, size))["pressure"])) for size in (24, 168, 720)]
    print(f"loss {float(loss):.4f}, means {np.round(means, 3)}, readings served {int(deployed.served)}")
