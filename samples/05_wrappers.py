"""Which wrappers retrace

It is often said that a plain Python wrapper, or a fresh list of like tensors, retraces on every call. Neither does:
`total` has one trace, whoever calls it. Only `remade` retraces, because its wrapper makes the tf.function anew.
Look at both in Retraces, and open the call inside `from_a_graph` in Graph.
"""

import tensorflow as tf


@tf.function
def total(parts):
    return parts[0] + parts[1]


def through_python(parts):
    return total(parts)


@tf.function
def from_a_graph(parts):
    return total(parts)


def through_a_new_function(parts):
    @tf.function
    def remade(parts):
        return parts[0] + parts[1]

    return remade(parts)


for i in range(6):
    parts = [tf.constant(float(i)), tf.constant(1.0)]
    total(parts)
    through_python(parts)
    from_a_graph(parts)
    through_a_new_function(parts)

print("traces of total:", total.experimental_get_tracing_count())
