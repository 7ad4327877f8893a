"""`list` prints the public members that TensorFlow's objects have; `explain` reads those, and prints as JSON the ones
that the engine neither has nor explains."""

import json
import sys

import tensorflow as tf

function = tf.function(lambda x: x + 1)
concrete = function.get_concrete_function(tf.TensorSpec([]))
OBJECTS = {
    "eager tensor": tf.constant(1),
    "symbolic tensor": concrete.outputs[0],
    "variable": tf.Variable(1.0),
    "function": function,
    "concrete function": concrete,
    "function type": concrete.function_type,
    "graph": concrete.graph,
    "operation": concrete.outputs[0].op,
    "dataset": tf.data.Dataset.range(1),
    "iterator": iter(tf.data.Dataset.range(1)),
    "tensor array": tf.TensorArray(tf.float32, 1),
    "tape": tf.GradientTape(),
    "module": tf.Module(),
    "generator": tf.random.Generator.from_seed(1),
    "checkpoint": tf.train.Checkpoint(),
}


def error_of(value, name):
    try:
        getattr(value, name)
    except Exception as error:
        return error
    return None


def is_unexplained(error):
    return isinstance(error, AttributeError) and "--backend tensorflow" not in str(error)


if sys.argv[1] == "list":
    members = [(kind, name) for kind, value in OBJECTS.items() for name in dir(value) if name[0].islower()]
    print(json.dumps([(kind, name) for kind, name in members if error_of(OBJECTS[kind], name) is None]))
else:
    members = json.loads(sys.argv[2])
    print(json.dumps([(kind, name) for kind, name in members if is_unexplained(error_of(OBJECTS[kind], name))]))
