"""The nodes that variables, returned values and captures put in a graph."""

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


v, big, flag = tf.Variable([1.0, 2.0], name="v"), tf.ones([200]), tf.constant(True)


def show(fn, *args):
    for op in tf.function(fn).get_concrete_function(*args).graph.get_operations():
        name = "capture" if op.name.isdigit() else op.name
        print(" ", name, op.type, len(op.inputs), sorted(c.name for c in op.control_inputs))
    print()


x = tf.ones([2])
show(lambda x: (v.read_value(), v.assign(x), 1, v.sparse_read([0])), x)
show(lambda x: (big * 2, tf.where(flag, x, x), 2 * v, v - x), x)
show(lambda x, _hidden: tf.convert_to_tensor([x[0], 1.0]) + _hidden, x, x)
show(lambda w, x: w.assign_sub(x), v, x)


def ordered(x):
    with tf.control_dependencies([tf.exp(x)]):
        return x + 1


show(ordered, x)
inner = tf.function(lambda x: x * v)
show(lambda x: inner(x) + inner(x), x)
graph_def = tf.function(lambda x: inner(x) + 0.5).get_concrete_function(x).graph.as_graph_def()
node = graph_def.node[-4]
print(node.name, node.attr["value"].tensor.float_val, tf.make_ndarray(node.attr["value"].tensor),
      node.attr["dtype"].type)
print([d.size for d in graph_def.node[0].attr["shape"].shape.dim], graph_def.node[0].attr["shape"].WhichOneof("value"))
(function,) = graph_def.library.function
print([a.name for a in function.signature.input_arg], dict(function.ret), [list(n.input) for n in function.node_def])
