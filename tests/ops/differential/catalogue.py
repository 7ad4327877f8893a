"""The expressions of expressions.txt, as programs."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np


def _spread(*shape, phase):
    """Values in (-1.9, 1.9), with no two close together and none close to a kink of any op."""
    count = int(np.prod(shape))
    order = np.argsort(np.sin(np.arange(count) * 12.9898 + phase))
    return np.round((order + 0.37 + phase / 40) / count * 3.6 - 1.83, 3).reshape(shape)


# The floats are what derivatives are taken by.
FLOATS = {
    "x": np.array(0.73),
    "v": _spread(3, phase=1),
    "m": _spread(2, 3, phase=2),
    "pos": abs(_spread(2, 3, phase=7)) * 0.8 + 0.21,
    "sq": _spread(3, 3, phase=3) + 4 * np.eye(3),
    "t": _spread(2, 3, 4, phase=4),
    "t4": _spread(4, 2, phase=5),
    "t4t": _spread(3, 2, phase=6),
    "img": _spread(2, 5, 4, 2, phase=8),
    "kern": _spread(3, 2, 2, 3, phase=9),
    "e": np.zeros((0, 3)),
}
OTHERS = {
    "k": "tf.constant(1)",
    "i": "tf.constant([[-3, 0, 2], [1, 2, -1]])",
    "ids": "tf.constant([2, 0, 2])",
    "u8": "tf.constant([[1, 20], [99, 250]], tf.uint8)",
    "b": "tf.constant([[True, False, True], [False, False, True]])",
    "s": "tf.constant(['a', 'b c', 'Caf\\u00e9'])",
    "h": "tf.constant([[0.5, -1.25], [3.0, 0.1]], tf.float16)",
    "z": "tf.constant([[1 + 2j, -0.5j], [0.25, -1 - 1j]], tf.complex64)",
    "odd": "tf.constant([np.nan, np.inf, -np.inf, 0.0, -1.0, 2.0])",
}
STATE = {
    "w": "variables = [w := tf.Variable([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]])]",
    "g": "g = tf.random.Generator.from_seed(42)",
}


class Entry(NamedTuple):
    marks: frozenset
    text: str

    def names(self, known):
        used = re.findall(r"(?<![\w.])\w+\b(?!=[^=])", re.sub(r'"[^"]*"', "", self.text))
        return [name for name in known if name in used]

    def compared_part(self, observation):
        unwanted = {"traces"} if "s" in self.marks else set()
        return {
            mode: {key: seen[key] for key in seen.keys() - unwanted}
            for mode, seen in observation.items()
            if mode != "crash"
        }

    def program(self, dtype="float32", differentiate=False):
        inputs = {
            name: f"tf.constant({x.ravel().tolist()}, tf.{dtype}, {x.shape})" for name, x in FLOATS.items()
        } | OTHERS
        names = self.names(inputs)
        modes = "eager=None, known=dict(autograph=False)"
        if names and "s" not in self.marks:
            modes += ", unknown=dict(autograph=False, input_signature=signature)"
        return "\n".join(
            [
                *(STATE[name] for name in self.names(STATE)),
                "tf.random.set_seed(5)" * ("random" in self.text or "dropout" in self.text),
                f"def f({', '.join(names)}):",
                f"    return {self.text}",
                f"calls = [[{', '.join(inputs[name] for name in names)}]]",
                "signature = [tf.TensorSpec([None] * value.ndim, value.dtype) for value in calls[0]]",
                f"modes = dict({modes})",
                f"differentiate, list_nodes = {differentiate}, {'n' not in self.marks}\n",
            ]
        )


def entries():
    lines = Path(__file__).parent.with_name("expressions.txt").read_text().splitlines()
    matches = [re.fullmatch(r"(?:\[([dns ]+)\] )?(.*)", line) for line in lines if line and line[0] != "#"]
    return [Entry(frozenset((match[1] or "").split()), match[2]) for match in matches]
