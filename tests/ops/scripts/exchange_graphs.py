"""`export FILE` traces the catalogue's expressions on the engine; `import FILE` runs those GraphDefs on TensorFlow.

The second prints JSON: how many graphs ran, and those that failed or gave other values than on the engine.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from differential.catalogue import STATE, entries

# TensorFlow cannot run the gradient of its own dilated Conv2D either.
NO_CPU_KERNEL = "CPU implementations do not yet support dilation rates"


def traced_entry(entry):
    program = {"np": np, "tf": tf}
    exec(entry.program(), program)
    arguments = program["calls"][0]

    def with_gradients():
        inputs = [tf.constant(argument.numpy(), argument.dtype) for argument in arguments]
        sources = [tensor for tensor in inputs if tensor.dtype.is_floating and "d" in entry.marks]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            results = tf.nest.flatten(program["f"](*inputs))
        gradients = tape.gradient([r for r in results if r.dtype.is_floating], sources) if sources else []
        return results + [tf.convert_to_tensor(gradient) for gradient in gradients if gradient is not None]

    function = tf.function(with_gradients, autograph=False).get_concrete_function()
    values = [(result.dtype.name, np.asarray(result.numpy()).tolist()) for result in function()]
    return function.graph.as_graph_def().SerializeToString(), [output.name for output in function.outputs], values


def export(path):
    graphs = {}
    for entry in entries():
        # Variables are not part of a GraphDef, and NumPy has no bfloat16.
        if not entry.names(STATE) and "bfloat16" not in entry.text:
            try:
                graphs[entry.text] = traced_entry(entry)
            except (AssertionError, TypeError, ValueError, tf.errors.OpError):
                continue  # The catalogue has mistakes on purpose.
    path.write_bytes(pickle.dumps(graphs))


def run_on_tensorflow(path):
    graphs, failures = pickle.loads(path.read_bytes()), []
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    for text, (serialized, names, values) in graphs.items():
        try:
            with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
                tf.graph_util.import_graph_def(tf.compat.v1.GraphDef.FromString(serialized), name="")
                for result, (dtype, expected) in zip(session.run(names), values):
                    if dtype.startswith(("float", "complex")):
                        tolerance = 2e-2 if dtype == "float16" else 5e-4
                        np.testing.assert_allclose(np.ravel(result), np.ravel(expected), tolerance, tolerance)
                    else:
                        np.testing.assert_equal(np.asarray(result).tolist(), expected)
        except Exception as error:
            if NO_CPU_KERNEL not in str(error):
                failures.append(f"{text}: {str(error)[:400]}")
    print(json.dumps({"graphs": len(graphs), "failures": failures}))


{"export": export, "import": run_on_tensorflow}[sys.argv[1]](Path(sys.argv[2]))
