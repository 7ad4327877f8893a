"""Looking inside graph runs must not change what the script computes."""

import json

import pytest

BACKENDS = ["embedded", "tensorflow"]
SCRIPT = """
    import tensorflow as tf

    tf.random.set_seed(3)
    weights = tf.Variable([[1.0, 2.0], [3.0, 4.0]])

    @tf.function
    def inner(x):
        top, bottom = tf.split(x, 2)
        return tf.concat([bottom, top], 0)

    @tf.function
    def forward(x, choice):
        rows = tf.TensorArray(tf.float32, size=2)
        for i in tf.range(2):
            row = inner(x @ weights)[i]
            rows = rows.write(i, row if row[0] > 5 else -row)
        y = rows.stack()
        return tf.reduce_sum(tf.switch_case(choice, [lambda: y, lambda: y * y]))

    @tf.function
    def update(gradient):
        weights.assign_sub(1e-4 * gradient + 1e-3 * tf.random.uniform([2, 2]))
        tf.print("updated")
        masked = tf.where(gradient > 1e30, float("inf"), gradient)
        return tf.reduce_sum(masked)

    @tf.function
    def diverge(x):
        large = tf.exp(x)
        return large - large

    for choice in (0, 1, 7):
        with tf.GradientTape() as tape:
            loss = forward(tf.constant([[1.0, 0.5], [2.0, 1.0]]), tf.constant(choice))
        print("%.4g %.4g" % (loss, update(tape.gradient(loss, weights))))
    print(weights.numpy().round(5).tolist())
    for x in (1.0, 1000.0):
        print(diverge(tf.constant([0.0, x])).numpy().tolist())
"""


@pytest.mark.parametrize("backend", BACKENDS)
def test_node_by_node_gives_the_same_results_and_finds_the_first_infinity_and_nan(record, backend):
    plain = record(SCRIPT, backend=backend)
    watched = record(SCRIPT, "--feature", 'stepping={"find_nan":true}', backend=backend)
    assert plain.status == watched.status == 0, plain.stderr + watched.stderr
    assert watched.stdout == plain.stdout
    assert watched.stderr.count("updated") == plain.stderr.count("updated") == 3
    found = [json.loads(data) for (data,) in watched.rows("SELECT data FROM observation WHERE kind = 'node_value'")]
    assert [(each["reason"], each["op"], each["min"]) for each in found] == [
        ("infinity", "Exp", "1"),
        ("input", "Exp", "0"),
        ("nan", "Sub", "0"),
        ("input", "Sub", "1"),
        ("input", "Sub", "1"),
    ]
    assert (found[1]["max"], found[4]["output"], found[4]["infinities"]) == ("1000", 1, 1)
