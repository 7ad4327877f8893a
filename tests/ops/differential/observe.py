"""Runs programs on whichever `tensorflow` this interpreter imports.

Reads a JSON list of sources from the file named, and prints a line of JSON for each. A program defines `f`, argument
tuples `calls`, and `modes`, which maps a name to the options of tf.function, or to None for eager. It may set
`differentiate`, `variables` and `list_nodes`. It is executed afresh for each mode.
"""

import collections
import json
import sys
import tempfile
import types
from pathlib import Path

import numpy as np
import tensorflow as tf

Pair = collections.namedtuple("Pair", "first second")


def load(path):
    module = sys.modules["program"] = types.ModuleType("program")
    vars(module).update(
        __file__=str(path), np=np, tf=tf, Pair=Pair, differentiate=False, variables=[], list_nodes=False
    )
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


@tf.autograph.experimental.do_not_convert
def floats_in(structure):
    return [leaf for leaf in tf.nest.flatten(structure) if tf.is_tensor(leaf) and leaf.dtype.is_floating]


@tf.autograph.experimental.do_not_convert
def gradients_of(tape, results, sources):
    targets = floats_in(results)
    if not targets or not sources:
        return []
    # Upstream gradients that differ by element show one that is sent to the wrong place.
    upstream = [tf.cos(tf.stop_gradient(target)) + 2 for target in targets]
    found = tape.gradient(targets, sources, upstream)
    return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in found]


def described(leaf):
    if not tf.is_tensor(leaf):
        return {"python": repr(leaf)}
    array = np.asarray(leaf.numpy()).ravel()
    if leaf.dtype.is_complex:
        values = np.stack([array.real, array.imag], -1).ravel().tolist()
    elif leaf.dtype.is_floating:
        values = array.astype(np.float64).tolist()
    else:
        values = [repr(item) if isinstance(item, bytes) else item for item in array.tolist()]
    return {"dtype": leaf.dtype.name, "shape": leaf.shape.as_list(), "values": values}


def outcome(run, arguments):
    try:
        results, gradients = run(*arguments)
        return {
            "results": [described(leaf) for leaf in tf.nest.flatten(results)],
            "gradients": [described(leaf) for leaf in gradients],
        }
    except Exception as error:
        kinds = [
            kind for kind in type(error).__mro__ if kind.__module__ == "builtins" or hasattr(tf.errors, kind.__name__)
        ]
        return {"error": kinds[0].__name__, "note": str(error)[-300:]}


def observe_mode(program, options):
    seen = {"traces": []}

    @tf.autograph.experimental.do_not_convert
    def note_trace(results):
        tensors = [leaf for leaf in tf.nest.flatten(results) if tf.is_tensor(leaf)]
        seen["traces"].append([str(tensor.shape) for tensor in tensors])
        if program.list_nodes and tensors:
            seen["nodes"] = [f"{op.name}:{op.type}" for op in tensors[0].graph.get_operations()]

    def run(*arguments):
        sources = floats_in([arguments, program.variables] * program.differentiate)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(sources)
            results = program.f(*arguments)
        if options is not None:
            note_trace(results)
        return results, gradients_of(tape, results, sources)

    runner = run if options is None else tf.function(run, **options)
    seen["calls"] = [outcome(runner, arguments) for arguments in program.calls]
    seen["variables"] = [described(variable) for variable in program.variables]
    return seen


def main():
    with open(sys.argv[1]) as file:
        sources = json.load(file)
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            # AutoGraph reads a function's source from its file.
            path = Path(folder) / f"program_{number}.py"
            path.write_text(source)
            modes = load(path).modes
            print(json.dumps({name: observe_mode(load(path), modes[name]) for name in modes}), flush=True)


if __name__ == "__main__":
    main()
