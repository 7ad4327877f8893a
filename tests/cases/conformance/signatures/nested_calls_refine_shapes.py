"""A nested call knows the shapes that follow from its arguments, and a signature teaches its argument."""
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


general = tf.function(lambda x: tf.concat([x, x], 0), input_signature=[tf.TensorSpec([None])])
narrow = tf.function(lambda x: x + 1, input_signature=[tf.TensorSpec([2])])


@tf.function
def outer(known, unknown):
    print(general(known).shape, general(unknown).shape)
    print(narrow(unknown).shape, unknown.shape)
    attempt("mismatch", lambda: narrow(known))


outer.get_concrete_function(tf.TensorSpec([3]), tf.TensorSpec([None]))
print(general.experimental_get_tracing_count())
