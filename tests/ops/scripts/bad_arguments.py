"""Runs the catalogue's expressions, and their gradients, with wrong shapes and numbers: python bad_arguments.py ROUNDS.

Any exception is a fair answer. Prints each program before it runs, so that the last line names one that crashed.
"""

import random
import re
import sys

import numpy as np
import tensorflow as tf
from differential.catalogue import entries

NUMBERS = (-7, -2, -1, 0, 0, 1, 2, 3, 5, 2**62, -(2**63))
chance = random.Random(0)


def with_other_numbers(text):
    def replace(match):
        return f"({chance.choice(NUMBERS)})" if chance.random() < 0.15 else match[0]

    return re.sub(r"(?<!e-)(?<![\w.\"*])\d+(?![\w.\"*])", replace, text)


def with_other_shape(tensor):
    shape = [chance.choice((size, size, size, 0, 1, size + 1)) for size in tensor.shape]
    shape = chance.choice((shape, shape, shape, shape[1:], [*shape, 2]))
    values = np.resize(tensor.numpy(), shape) if np.size(tensor) else np.zeros(shape)
    return tf.constant(values, tensor.dtype) if chance.random() < 0.4 else tensor


def parts_of(text):
    """One failure ends an expression, so the members of a tuple are tried apart."""
    parts, depth = [""], 0
    for piece in re.findall(r'"[^"]*"|.', text):
        depth += (piece in "([") - (piece in ")]")
        parts = [*parts, ""] if piece == "," and depth == 0 else [*parts[:-1], parts[-1] + piece]
    return parts


def attempt(function, arguments):
    with tf.GradientTape() as tape:
        sources = [argument for argument in arguments if argument.dtype.is_floating]
        tape.watch(sources)
        results = [result for result in tf.nest.flatten(function(*arguments)) if result.dtype.is_floating]
    return results and sources and tape.gradient(results, sources)


def main():
    raised = finished = 0
    parts = [entry._replace(text=part.strip()) for entry in entries() for part in parts_of(entry.text)]
    for part in parts * int(sys.argv[1]):
        part = part._replace(text=with_other_numbers(part.text))
        program = {"np": np, "tf": tf}
        exec(part.program(), program)
        arguments = [with_other_shape(argument) for argument in program["calls"][0]]
        print(part.text, [tuple(argument.shape) for argument in arguments], flush=True)
        traced = tf.function(
            program["f"], autograph=False, input_signature=[tf.TensorSpec(None, a.dtype) for a in arguments]
        )
        try:
            attempt(chance.choice((program["f"], program["f"], traced)), arguments)
            finished += 1
        except Exception:
            raised += 1
    print(raised, finished)


main()
