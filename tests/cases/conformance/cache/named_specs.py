"""A spec's name is part of the key, in both directions."""

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


f = tf.function(lambda x: x + 1)
named = f.get_concrete_function(tf.TensorSpec([None], name="rows"))
f(tf.ones([2]))
print(f.experimental_get_tracing_count())
print(f.get_concrete_function(tf.TensorSpec([2], name="rows")) is named, f.experimental_get_tracing_count())
print(f.get_concrete_function(tf.TensorSpec([None])) is named, f.experimental_get_tracing_count())
attempt("keyword", lambda: named(rows=tf.ones([1])).numpy())
attempt("parameter", lambda: named(x=tf.ones([1])).numpy())
print(named.structured_input_signature, named.function_type)
g = tf.function(lambda x: x, input_signature=[tf.TensorSpec([None], name="rows")])
attempt("narrower", lambda: g.get_concrete_function(tf.TensorSpec([3])).inputs)
attempt("wider", lambda: g.get_concrete_function(tf.TensorSpec(None)).inputs)
attempt("spec as value", lambda: g(tf.TensorSpec([None])))
