"""The body gets the caller's own variable, so a closure's use of it becomes a use of the argument."""
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


v, w = tf.Variable(1, name="v"), tf.Variable(10, name="w")
slots = {v.ref(): 100}


@tf.function
def add(a):
    print("trace", a is v, a.name)
    return a + v + slots[a.ref()]


print(int(add(v)), int(add(w)), len(add.get_concrete_function(v).captured_inputs))
made = []


@tf.function
def late(create):
    if create:
        made.append(tf.Variable(1))


for create in (False, True, True, False):
    attempt(create, lambda: late(create))
    print(len(made), late.experimental_get_tracing_count())
attempt("no value", lambda: tf.function(lambda x: tf.Variable(x) + 1).get_concrete_function(tf.TensorSpec([])))
