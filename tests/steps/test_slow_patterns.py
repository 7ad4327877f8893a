"""The near misses of the slow patterns in tests/cases/field/steps, and verdicts that know their doubt."""

import pytest


def kinds(run):
    return [(finding["kind"], finding["severity"]) for finding in run.report()["findings"]]


def test_what_looks_like_a_slow_pattern_and_is_none(record):
    run = record(
        """
        import keras
        import numpy as np
        import tensorflow as tf

        @tf.function
        def batched(rows):
            return tf.vectorized_map(lambda row: tf.reduce_sum(row * row), rows)

        @tf.function
        def heavy_body(matrix):
            for _ in tf.range(8):
                matrix = tf.tanh(matrix @ matrix)
            return matrix

        @tf.function
        def once(rows):
            return tf.vectorized_map(lambda row: tf.histogram_fixed_width(row, [0.0, 1.0], 4), rows)

        for _ in range(40):
            batched(tf.ones([2000, 8]))
            heavy_body(tf.ones([400, 400]))
        once(tf.ones([4, 8]))
        model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
        model.compile("sgd", "mse", run_eagerly=True)
        model.fit(np.ones((8, 4)), np.ones((8, 1)), verbose=0)
        """,
        backend="tensorflow",
    )
    assert kinds(run) == [("slow_fallback", "note")]


UNROLLED = """
    import tensorflow as tf

    @tf.function
    def grow(balance):
        for _ in range(120):
            balance = balance * 1.01 - 4.0
        return balance

    for _ in range({calls}):
        grow(tf.ones([2000]))
"""


def test_a_graph_loop_is_advised_only_where_it_would_not_lose(record, tfscope):
    seldom = record(UNROLLED.format(calls=2))
    assert "tf.range(120)" in seldom.report()["findings"][0]["fix"]
    often = record(UNROLLED.format(calls=900))
    assert kinds(often) == [("unrolled_loop", "note")]
    assert "tf.range" not in often.report()["findings"][0]["fix"] + tfscope("fix", often.session).stdout


COMPARED = """
    import tensorflow as tf

    rate = 1.0

    # Conversion and a program's first trace take milliseconds, which a busy machine stretches into a real stake.
    tf.function(lambda x: x + 1.0)(tf.ones([3]))

    @tf.function(autograph=False)
    def scale(x):
        return x * rate

    for number in range(12):
        rate = {rate}
        result = scale(tf.ones([3]))
        print({printed})
"""


def comparison(record, rate="1.0", printed="number"):
    return record(COMPARED.format(rate=rate, printed=printed), command="compare").function("scale")["comparison"]


def test_a_small_stake_is_a_tie(record):
    compared = comparison(record)
    assert (compared["verdict"], compared["results"]) == ("tie", "same")
    assert compared["sentence"].startswith("It does not matter")


def test_three_equal_calls_do_not_make_the_results_agree(record):
    assert comparison(record, rate="1.0 if number < 6 else 2.0")["results"] == "differ"
    assert comparison(record, rate="1.0 if number < 6 else 1.01")["results"] == "not_checked"
    assert (
        comparison(record, rate="2.0 if number == 6 else 1.0", printed="float(result[0])")["results"] == "not_checked"
    )


LONG_LOOP = """
    import tensorflow as tf

    @tf.function
    def step(cells, matrix):
        volumes = tf.vectorized_map(tf.linalg.det, cells)
        return tf.reduce_sum(matrix * volumes[0] @ matrix @ matrix)

    cells, matrix = tf.random.normal([{}, 3, 3]), tf.random.normal([{size}, {size}])
    for _ in range(8):
        step(cells, matrix)
"""


@pytest.mark.parametrize(("cells", "size", "severity"), [(20_000, 10, "slow"), (1500, 2800, "note")])
def test_a_loop_that_outlasts_op_timing_gets_the_call_only_if_the_rest_is_small(cells, size, severity, record):
    findings = record(LONG_LOOP.format(cells, size=size), backend="tensorflow").report()["findings"]
    assert [(each["kind"], each["severity"]) for each in findings] == [("slow_fallback", severity)]
