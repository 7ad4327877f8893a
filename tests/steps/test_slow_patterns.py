"""The near misses of the slow patterns in tests/cases/field/steps, and verdicts that know their doubt."""

import contextlib
import sqlite3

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


ROLLED = """
    import tensorflow as tf
    import rolling

    @tf.function
    def grow(x):
        return rolling.roll(x, lambda y: y + 1.0)

    x = tf.ones(50)
    for _ in range(2500):
        grow(x)
"""
ROLLING = """
import tensorflow as tf

def roll(x, finish):
    for _ in tf.range(120):
        x = finish(tf.abs(tf.maximum(x * 0.5, x - 1.0)) * x - x * x)
    return x
"""


@pytest.mark.parametrize(("is_installed", "expected"), [(True, []), (False, ["loop_overhead"])])
def test_a_loop_that_a_library_makes_is_not_the_users_to_unroll(record, tmp_path, is_installed, expected):
    folder = tmp_path / ("site-packages" if is_installed else "mine")
    folder.mkdir()
    (folder / "rolling.py").write_text(ROLLING)
    run = record(ROLLED, backend="tensorflow", env={"PYTHONPATH": str(folder)})
    assert [kind for kind, _ in kinds(run) if kind == "loop_overhead"] == expected


# This machine's own stalls are taken out first. Then an op stalls in every timed call but the second quickest, and the
# quickest returns late.
BUSY_MACHINE = """
    CREATE TEMP TABLE least AS SELECT name, min(duration_ns) AS ns FROM op GROUP BY name;
    UPDATE op SET duration_ns = (SELECT ns FROM least WHERE least.name = op.name);
    CREATE TEMP TABLE timed AS
        SELECT id, duration_ns AS ns, row_number() OVER (ORDER BY duration_ns) AS place FROM call WHERE flags = 16;
    UPDATE op SET duration_ns = (SELECT ns / 3 FROM timed WHERE id = call) WHERE (call, name, start_ns) IN (
        SELECT call, name, min(start_ns) FROM op JOIN op_name n ON n.id = name
        WHERE type = 'Abs' AND call IN (SELECT id FROM timed WHERE place != 2) GROUP BY call);
    UPDATE call SET duration_ns = duration_ns * 5 / 4 WHERE id = (SELECT id FROM timed WHERE place = 1);
"""


def test_a_busy_machine_does_not_make_a_small_body_dear(record, tmp_path):
    (tmp_path / "rolling.py").write_text(ROLLING)
    run = record(ROLLED, backend="tensorflow")
    with contextlib.closing(sqlite3.connect(run.session)) as connection:
        connection.executescript(BUSY_MACHINE)
    assert run.rows("SELECT count(*) FROM op WHERE duration_ns > 200000")[0][0] >= 2
    assert kinds(run) == [("loop_overhead", "slow")]


@pytest.mark.parametrize(
    ("size", "body"),
    [
        (None, "x = tf.tanh(x) * 0.5 + 0.1"),
        (50, "x = x + tf.reduce_mean(tf.tanh(LARGE * x[0])) if is_large else x * 0.5"),
    ],
    ids=["open size", "branch"],
)
def test_the_work_of_late_large_calls_is_not_a_loops_bookkeeping(record, size, body):
    run = record(
        f"""
        import tensorflow as tf

        SMALL, LARGE = tf.ones(50), tf.ones(2_000_000)

        @tf.function(input_signature=[tf.TensorSpec([{size}]), tf.TensorSpec([], tf.bool)])
        def relax(x, is_large):
            for _ in tf.range(120):
                {body}
            return x

        for step in range(1, 101):
            is_large = step > 70
            relax(LARGE if is_large and {size} is None else SMALL, tf.constant(is_large))
        """,
        backend="tensorflow",
    )
    assert "loop_overhead" not in dict(kinds(run))


@pytest.mark.parametrize(
    "start",
    ["tf.linalg.eigvalsh(matrix)[0]", "tf.foldl(tf.matmul, tf.stack([matrix] * 12))[0, 0]"],
    ids=["an op", "another loop"],
)
def test_a_loop_is_not_charged_for_the_work_that_it_waits_for(record, start):
    run = record(
        f"""
        import tensorflow as tf

        @tf.function
        def refine(matrix):
            value = {start}
            for _ in tf.range(12):
                value = tf.cos(value)
            return value

        matrix = tf.random.uniform([700, 700]) / 350
        for _ in range(20):
            refine(matrix)
        """,
        backend="tensorflow",
    )
    assert kinds(run) == []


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
