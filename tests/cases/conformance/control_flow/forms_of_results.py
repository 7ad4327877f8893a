"""What cond, case, while_loop and the folds give back, eagerly and in a graph."""

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


def both(label, f):
    attempt(label + " eager", lambda: plain(f()))
    attempt(label + " graph", lambda: plain(tf.function(f, autograph=False)()))


c = tf.constant
v = tf.Variable(2.0)
both("bare body", lambda: tf.while_loop(lambda i: i < 3, lambda i: i + 1, [c(0)]))
both("tuple body", lambda: tf.while_loop(lambda i: i < 3, lambda i: (i + 1,), [c(0)]))
both("bare and capped", lambda: tf.while_loop(lambda i: i < 3, lambda i: i + 1, [c(0)], maximum_iterations=2))
both("list for tuple", lambda: tf.while_loop(lambda i, j: i < 3, lambda i, j: [i + 1, j], (0, 1)))
both("capped", lambda: tf.while_loop(lambda i, j: i < 3, lambda i, j: [i + 1, j], (0, 1), maximum_iterations=2))
both("never", lambda: tf.while_loop(lambda i: i < 0, lambda i: [i + 1], [c(0)]))
both("dict state", lambda: tf.while_loop(lambda d: d["i"] < 2, lambda d: [{"i": d["i"] + 1}], [{"i": 0}]))
both("dtype change", lambda: tf.while_loop(lambda i: i < 2, lambda i: [tf.cast(i, tf.int64) + 1], [c(0)]))
both("too many", lambda: tf.while_loop(lambda i: i < 2, lambda i: [i + 1, i], [c(0)]))
both("variable branch", lambda: tf.cond(c(True), lambda: v.assign(3.0), lambda: v) + 0)
both("none branches", lambda: tf.cond(c(True), lambda: None, lambda: None))
both("one none", lambda: tf.cond(c(True), lambda: c(1), lambda: None))
both("int condition", lambda: tf.cond(c(0), lambda: c(1), lambda: c(2)))
both("list and tuple", lambda: tf.cond(c(True), lambda: [c(1), c(2)], lambda: (c(1), c(2))))
both("case", lambda: tf.case([(c(False), lambda: c(1)), (c(True), lambda: c(2))], default=lambda: c(3)))
both("case unmatched", lambda: tf.case([(c(False), lambda: c(1)), (c(False), lambda: c(2))]))
both("exclusive", lambda: tf.case([(c(True), lambda: c(1)), (c(True), lambda: c(2))], lambda: c(3), exclusive=True))
both("python index", lambda: tf.switch_case(1, [lambda: c(1), lambda: c(2)]))
both("foldl", lambda: tf.foldl(lambda a, x: a * 10 + x, c([1, 2, 3])))
both("foldr", lambda: tf.foldr(lambda a, x: a * 10 + x, c([1, 2, 3]), initializer=c(4)))
both(
    "map dict",
    lambda: tf.map_fn(
        lambda d: {"s": d["a"] + d["b"]}, {"a": c([1]), "b": c([2])}, fn_output_signature={"s": tf.int32}
    ),
)
both("map empty", lambda: tf.map_fn(lambda r: r * 2, tf.zeros([0, 2])).shape.as_list())
both("map ragged", lambda: tf.map_fn(tf.range, c([1, 2])))
both("vectorized", lambda: tf.vectorized_map(lambda ab: {"y": ab[0] * ab[1] * v}, (c([[1.0], [2.0]]), c([5.0]))))
both("scan vectors", lambda: tf.scan(lambda a, x: a + x, c([[1, 2], [3, 4]]), reverse=True))
