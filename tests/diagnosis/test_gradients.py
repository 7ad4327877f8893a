"""`no_gradient`, eagerly and in a graph."""

import textwrap

import pytest

INDEPENDENT = True
STEP = """
a, b = tf.Variable([1.0, 2.0]), tf.Variable([0.5, 1.5])
frozen = tf.Variable(1.0, trainable=False)
{before}
{decorator}
def step(x):
    {outside}
    with tf.GradientTape() as tape:
        part = {part}
        loss = tf.reduce_sum(a * x * part) * frozen
    return tape.gradient(loss, [a, b, frozen]){request}
for _ in range(3):
    step(tf.ones(2))
"""
MARK = "  # no_gradient"
# Each with a word of its explanation.
CUTS = {
    "before the step": ({"before": "scale = tf.nn.softplus(b)" + MARK, "part": "scale"}, "outside the tape"),
    "before the tape": ({"outside": "scale = tf.exp(b)" + MARK, "part": "scale"}, "outside the tape"),
    "a cast": ({"part": "tf.cast(tf.cast(b * 2.0, tf.int32), tf.float32)" + MARK}, "`Cast`"),
    "argmax": ({"part": "tf.one_hot(tf.argmax(b), 2)" + MARK}, "`ArgMax`"),
    "rounding": ({"part": "tf.round(b)" + MARK}, "`Round`"),
    "unused": ({"part": "1.0", "request": MARK}, "no op"),
    "connected": ({"part": "tf.exp(b)"}, ""),
    "stopped": ({"part": "tf.stop_gradient(tf.exp(b))"}, ""),
    "straight through": ({"part": "b + tf.stop_gradient(tf.round(b) - b)"}, ""),
}


def program(**parts):
    return STEP.format(**{"before": "", "decorator": "", "outside": "", "request": "", **parts})


@pytest.mark.parametrize("decorator", ["", "@tf.function"])
@pytest.mark.parametrize("name", CUTS)
def test_the_cut_is_found(check_marks, name, decorator, either):
    parts, words = CUTS[name]
    for finding in check_marks(program(decorator=decorator, **parts), either):
        assert finding["message"].startswith("`b` gets no gradient") and words in finding["message"]
        if decorator and name not in ("unused", "before the step"):
            assert finding["node"]


@pytest.mark.parametrize("part", ["tf.exp(b).numpy()", "np.tanh(tf.exp(b))"])
def test_a_value_that_leaves_tensorflow(check_marks, part, either):
    (finding,) = check_marks(program(part=part + MARK), either)
    assert "out of TensorFlow" in finding["message"]


OTHERS = {
    "a tensor that is not watched": """
        x = tf.ones(2)
        with tf.GradientTape() as tape:
            y = x * x
        print(tape.gradient(y, x))  # no_gradient
    """,
    "a slice of what was used": """
        x = tf.ones(2)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x * x
        first = x[0]  # no_gradient
        print(tape.gradient(y, first))
    """,
    "heads that take turns": """
        heads = [tf.Variable(1.0), tf.Variable(2.0)]
        for turn in range(4):
            with tf.GradientTape() as tape:
                loss = heads[turn % 2] ** 2
            print(tape.gradient(loss, heads))
    """,
    "None that is expected": """
        x = tf.ones(2)
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = 3.0 * x
            slope = inner.gradient(y, x)
        bend = outer.gradient(slope, x)
        bend = tf.zeros(2) if bend is None else bend
    """,
    "zeros that were asked for": """
        v, unused = tf.Variable(1.0), tf.Variable(1.0)
        with tf.GradientTape() as tape:
            y = v * v
        print(tape.gradient(y, [v, unused], unconnected_gradients="zero"))
    """,
    "a stop inside a function": """
        v, target = tf.Variable(1.0), tf.Variable(1.0)
        fixed = tf.function(lambda: tf.stop_gradient(target * 2.0))
        with tf.GradientTape() as tape:
            y = v * fixed()
        print(tape.gradient(y, [v, target]))
    """,
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_requests(check_marks, name, either):
    check_marks(OTHERS[name], either)


@pytest.mark.full
def test_a_functions_boundary(check_marks):
    source = """
        w = tf.Variable(2.0)
        @tf.function
        def network(x):
            features = x * w
            return features, tf.reduce_sum(features**2)
        with tf.GradientTape() as tape:
            features, score = network(tf.ones(2))  # no_gradient
        print(tape.gradient(score, features))
    """
    (finding,) = check_marks(textwrap.dedent(source), "tensorflow")
    assert "come out of the `tf.function`" in finding["message"]
