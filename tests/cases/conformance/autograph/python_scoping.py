"""Conversion keeps Python's scoping: globals, closures, private names, super() and nested definitions."""

import numpy as np
import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


def plain(value):
    return tf.nest.map_structure(lambda t: np.asarray(t.numpy()).tolist() if tf.is_tensor(t) else t, value)


calls = 0


class Base:
    def scale(self, x):
        return x * 2


class Child(Base):
    def __init__(self):
        self.last = 0

    def scale(self, x, *, bonus=1):
        if x > 0:
            __y = super().scale(x) + bonus
            self.last = __y
        else:
            __y = x
            self.last = x
        return __y + self.last


def counted(x):
    global calls
    for _ in range(2):
        calls += 1
    return x


def factorial(n, x):
    return x if n == 0 else factorial(n - 1, x * n)


class Private:
    __step = 1

    def stepped(self, x):
        return x + self.__step if x > 0 else x


def imported(x):
    y: int = 0
    if x > 0:
        import math

        z: int = math.floor(2.5)
        y = x + z
    return y


def annotated(x):
    y: int = 0
    if x > 0:
        y: int = x
    return y


def guarded(x):
    total = 0
    for i in range(4):
        try:
            if i == 1:
                continue
            if i == 3:
                return total + x
        except KeyError:
            pass
        else:
            total += 10
        finally:
            total += 1
    return -1


def with_scope(x):
    with tf.name_scope("inner"):
        if x > 0:
            return x
    return -x


def walrus(x):
    items, total = [1, 2, 3], x
    while (n := len(items)) > 0:
        total += items.pop() * n
    return total


def comprehension(x):
    return sum([x * i if i else x for i in range(3)]) + sum({k: v for k, v in [(1, 2)]}.values())


pair = (lambda x: x + 1 if x > 0 else x), (lambda y: y - 1 if y > 0 else y)
for f in (
    Child().scale,
    counted,
    lambda x: factorial(3, x),
    Private().stepped,
    imported,
    annotated,
    guarded,
    with_scope,
    walrus,
    comprehension,
    *pair,
):
    attempt(f.__name__, lambda: [plain(tf.function(f)(tf.constant(v))) for v in (3, -3)])
print(calls)
code = tf.autograph.to_code(with_scope)
print("def tf__with_scope" in code, "ag__.if_stmt" in code, "def if_body" in code)
