"""A first graph

The first call traces the polynomial into a graph, and the other calls only run that graph.
In Graph, click a node to find the line that made it. The Console shows the same nodes as a GraphDef.
"""

import tensorflow as tf


@tf.function
def polynomial(x):
    square = x * x
    line = 2.0 * x + 1.0
    return 3.0 * square + line


for value in (0.0, 1.0, 2.0):
    print(f"polynomial({value}) = {float(polynomial(tf.constant(value)))}")

graph_def = polynomial.get_concrete_function(tf.constant(0.0)).graph.as_graph_def()
for node in graph_def.node:
    print(f"{node.name:10} {node.op:12} {list(node.input)}")
