"""Loop targets, carried containers, bare returns and unconvertible functions behave as in TensorFlow."""

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


def target_after(n):
    for i in tf.range(n):
        pass
    return i


def containers(n):
    state = {"a": tf.constant(0), "b": [tf.constant(1.0), tf.constant(2.0)]}
    for i in tf.range(n):
        state = {"a": state["a"] + i, "b": [state["b"][1], state["b"][0] + 1]}
    return state


def list_item(n):
    items = [0, 0]
    for i in tf.range(n):
        items[1] += i
    return items


def bare_return(n):
    if n > 0:
        return
    tf.print("small")


def loop_else(n):
    for i in range(2):
        pass
    else:
        n += 1
    return n


def loop_else_on_tensor(n):
    while n > 0:
        n -= 1
    else:
        n += 1
    return n


def generated(n):
    def twice():
        yield n
        yield n

    return sum(twice())


def while_continue(n):
    i, total = 0, 0
    while i < n:
        i += 1
        if i == 2:
            continue
        total += i
    return total


def variable_as_state(n):
    x = weight
    for _ in tf.range(n):
        x = x * 2
    return x


def defined_in_while(n):
    while n > 0:
        n -= 1
        last = tf.fill([2], n)
    return last


def over_variable(n):
    total = 0.0
    for row in table:
        total += row[0]
    return total


def range_bounds(n):
    total = 0
    for i in range(n, 1):
        total += 100
    for i in range(1, n):
        total += i
    for i in range(n, 0, -1):
        total += i
    return total


def over_iterator(n):
    total = tf.constant(0, tf.int64)
    for v in iter(tf.data.Dataset.range(10)):
        if v > tf.cast(n, tf.int64):
            break
        total += v
    return total


def array_in_dataset_loop(n):
    out = tf.TensorArray(tf.int64, 0, dynamic_size=True)
    for a, b in zip(tf.data.Dataset.range(3), tf.data.Dataset.range(5, 9)):
        out = out.write(out.size(), a * b)
    return out.stack()


def growing_in_dataset_loop(n):
    out = tf.zeros([0], tf.int64)
    for v in tf.data.Dataset.range(3):
        out = tf.concat([out, [v]], 0)
    return out


def index_error(n):
    return [n][2]


def none_on_both_sides(n):
    if n > 0:
        y = None
    else:
        y = None
    return y


def string_branches(n):
    return "big" if n > 2 else "small"


def builtins(n):
    flags = tf.data.Dataset.from_tensor_slices([False, True])
    return sorted(tf.stack([n, 1, 7])), any(flags), all(flags)


weight, table = tf.Variable(1.0), tf.Variable([[1.0], [2.0]])
for f in (
    target_after,
    containers,
    list_item,
    bare_return,
    loop_else,
    loop_else_on_tensor,
    generated,
    while_continue,
    variable_as_state,
    defined_in_while,
    over_variable,
    range_bounds,
    over_iterator,
    array_in_dataset_loop,
    growing_in_dataset_loop,
    index_error,
    none_on_both_sides,
    string_branches,
    builtins,
):
    attempt(f.__name__, lambda: plain(tf.function(f)(tf.constant(3))))
