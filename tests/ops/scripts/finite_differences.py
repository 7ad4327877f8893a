"""Checks the first and second derivatives of the catalogue's expressions, in float64, eagerly and in a trace.

Prints JSON: the failures, and the ops whose gradient rule no expression reached.
"""

import json

import numpy as np
import tensorflow as tf
from differential.catalogue import entries
from tensorflow._impl.native import engine

STEP = 1e-6
# Calls, control flow, lists, callbacks and variables have tests of their own.
CHECKED_ELSEWHERE = (
    "PartitionedCall",
    "State",
    "If",
    "While",
    "Case",
    "TensorList",
    "Optional",
    "EagerPyFunc",
    "ReadVariable",
    "Resource",
)
generator = np.random.default_rng(0)


def weighted_total(tensors):
    """A scalar that depends differently, and not linearly, on every element."""
    floats = [tensor for tensor in tf.nest.flatten(tensors) if tensor is not None and tensor.dtype.is_floating]
    terms = [tf.reshape(tf.convert_to_tensor(tensor), [-1]) for tensor in floats]
    return sum(tf.reduce_sum(tf.sin(term / 4 + tf.range(tf.size(term), dtype=tf.float64))) for term in terms)


def derivative_of(function):
    def derivative(*arguments):
        sources = [argument for argument in arguments if argument.dtype.is_floating]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            total = weighted_total(function(*arguments))
        found = tape.gradient(total, sources, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        return [tf.convert_to_tensor(gradient) for gradient in found]

    return derivative


def worst_error(function, gradients, arguments):
    """Compares along one random direction for each argument."""
    errors = []
    positions = [position for position, argument in enumerate(arguments) if argument.dtype.is_floating]
    for position, gradient in zip(positions, gradients):
        direction = generator.normal(size=tuple(gradient.shape))
        totals = []
        for sign in (1, -1):
            moved = list(arguments)
            moved[position] = arguments[position] + sign * STEP * direction
            totals.append(float(weighted_total(function(*moved))))
        measured = (totals[0] - totals[1]) / (2 * STEP)
        errors.append(abs(measured - np.sum(gradient.numpy() * direction)) / (1 + abs(measured)))
    return np.max(errors)


def main():
    failures, differentiated = [], set()
    for entry in entries():
        if "d" not in entry.marks:
            continue
        program = {"np": np, "tf": tf}
        exec(entry.program("float64"), program)
        function, arguments = program["f"], program["calls"][0]
        signature = None if "s" in entry.marks else program["signature"]
        # The variance of tf.nn.moments stops the gradient of its mean, which leaves only the first derivative right.
        for order in (1,) if "moments" in entry.text else (1, 2):
            graph = tf.function(function, autograph=False).get_concrete_function(*arguments).graph
            differentiated.update(op.type for op in graph.get_operations())
            derivative = derivative_of(function)
            traced = tf.function(derivative, autograph=False, input_signature=signature)
            for mode, run in (("eager", derivative), ("traced", traced)):
                try:
                    error = worst_error(function, run(*arguments), arguments)
                    if not error < 1e-5:
                        failures.append(f"order {order}, {mode}: off by {error:.1e} in {entry.text}")
                except Exception as error:
                    failures.append(f"order {order}, {mode}: {error!r} in {entry.text}")
            function = derivative
    with_rules = {name for name in engine.op_names() if engine.describe_op(name)["has_gradient"]}
    unchecked = [name for name in with_rules - differentiated if not name.startswith(CHECKED_ELSEWHERE)]
    print(json.dumps({"failures": failures, "unchecked": sorted(unchecked)}))


main()
