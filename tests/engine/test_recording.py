"""What the embedded backend reports of a run."""

import json

import pytest

MISS, FAILED, NESTED, EAGER, OPS_TIMED, DIRECT, SKIPPED = (1 << bit for bit in range(7))
CALLS = "SELECT flags, line FROM call JOIN site ON site.id = call.site ORDER BY call.id"

LOOP = """
    import tensorflow as tf
    f = tf.function(lambda x: tf.exp(x) + 1)
    for i in range(100):
        f(tf.ones([3]))
    print("finished")
"""


def test_calls_have_their_kind_and_line(record):
    recorded = record(
        """
        import tensorflow as tf
        inner = tf.function(lambda x: x + 1)
        outer = tf.function(lambda x: inner(x))
        outer(tf.ones([2]))
        inner(tf.ones([2]))
        inner.get_concrete_function(tf.ones([2]))(tf.ones([2]))
        try:
            inner({1})
        except TypeError:
            pass
        """,
        "--op-timing",
        "off",
    )
    assert recorded.rows(CALLS) == [(MISS, 4), (MISS | NESTED, 3), (0, 5), (DIRECT, 6), (FAILED, 8)]
    assert recorded.rows("SELECT id, call, parent FROM trace ORDER BY id") == [(1, 1, 0), (2, 2, 1)]
    assert recorded.rows("SELECT count(*) FROM op") == [(0,)]


def test_nodes_know_their_lines_in_bodies_too(record):
    recorded = record("""
        import tensorflow as tf
        @tf.function
        def f(x):
            y = tf.exp(x)
            if y > 0:
                y = tf.sin(y)
            return y
        f(tf.constant(1.0))
    """)
    lines = dict(recorded.rows("SELECT type, line FROM op_name JOIN site ON site.id = op_name.site WHERE trace = 1"))
    assert (lines["Exp"], lines["Greater"], lines["Sin"]) == (4, 5, 6)
    ((details, nodes),) = recorded.rows(
        "SELECT details, nodes FROM graph JOIN trace ON trace.id = graph.trace WHERE variant = 0"
    )
    sites = json.loads(details)["sites"]
    assert len(sites) == 3 and len(sites[""]) == nodes


def test_a_general_trace_is_told_from_the_key_that_was_asked_for(record):
    recorded = record("""
        import tensorflow as tf
        f = tf.function(lambda x: x, reduce_retracing=True)
        for n in (1, 2, 3, 3):
            f(tf.ones([n]))
    """)
    trees = dict(recorded.rows("SELECT id, tree FROM cache_key"))
    shapes = {key: json.loads(tree)["parameters"][0]["type"]["shape"] for key, tree in trees.items()}
    assert [[shapes[key] for key in row] for row in recorded.rows("SELECT key, traced_key FROM trace")] == [
        [[1], [1]],
        [[2], [None]],
    ]
    assert [shapes.get(key) for (key,) in recorded.rows("SELECT key FROM call ORDER BY id")] == [None, [2], [3], [3]]


def test_the_first_call_and_twenty_warm_ones_are_timed(record):
    recorded = record(LOOP)
    timed = [bool(flags & OPS_TIMED) for flags, _ in recorded.rows(CALLS)]
    assert all(timed[:21]) and sum(timed) < 50
    ops = "SELECT type FROM op JOIN op_name ON op_name.id = op.name WHERE call = 21 ORDER BY start_ns"
    assert recorded.rows(ops) == [("Exp",), ("AddV2",)]


def test_a_long_loop_is_timed_in_part_and_says_so(record):
    recorded = record("""
        import tensorflow as tf
        tf.function(lambda n: tf.while_loop(lambda i: i < n, lambda i: [i + 1], [0]))(tf.constant(100_000))
    """)
    totals = dict(
        recorded.rows("SELECT type, count(*) FROM op JOIN op_name ON op_name.id = op.name WHERE call GROUP BY type")
    )
    assert 1000 < sum(totals.values()) < 3000 and sum(count for kind, count in totals.items() if "While" in kind) == 1
    assert recorded.rows("SELECT value FROM counter WHERE name = 'calls_timed_in_part'") == [(1,)]


def test_eager_mode_runs_the_body_and_times_its_ops(record):
    recorded = record(LOOP, "--eager")
    assert [flags & ~OPS_TIMED for flags, _ in recorded.rows(CALLS)] == [EAGER] * 100
    assert recorded.rows("SELECT count(*) FROM trace") == [(0,)]
    assert recorded.rows("SELECT type FROM op JOIN op_name ON op_name.id = op.name WHERE call = 2") == [
        ("Exp",),
        ("AddV2",),
    ]


def test_eager_ops_are_totalled_by_line(record):
    recorded = record("""
        import tensorflow as tf
        x = tf.constant([1.0, 2.0])
        for _ in range(3000):
            x = tf.tanh(x) * x
    """)
    assert recorded.rows("SELECT line, count, elements FROM eager_total JOIN site ON site.id = site") == [
        (4, 6000, 12000)
    ]


@pytest.mark.parametrize("keep_running", [False, True])
def test_a_window_of_calls(record, keep_running):
    recorded = record(LOOP, "--skip-calls", 10, "--max-calls", 5, *["--keep-running"] * keep_running)
    assert (recorded.status, recorded.stdout) == (0, "finished\n" * keep_running)
    totals = recorded.rows(f"SELECT flags & {SKIPPED}, sum(count) FROM call_total GROUP BY 1")
    assert totals == [(0, 5), (SKIPPED, 10)]


def test_a_run_time_error_names_the_line_of_its_node(record):
    recorded = record("""
        import tensorflow as tf
        @tf.function
        def pick(i):
            return tf.gather([1, 2], i)
        pick(tf.constant(5))
    """)
    assert "InvalidArgumentError" in recorded.stderr and "script.py:4." in recorded.stderr


@pytest.mark.parametrize(
    "use", ["tf.keras.Model", "tf.math.no_such_op", "import tensorflow.keras.layers", "from tensorflow import ragged"]
)
def test_a_missing_name_points_to_the_other_backend(record, use):
    recorded = record(f"import tensorflow as tf\n{use}\n")
    assert recorded.status == 1 and "--backend tensorflow" in recorded.stderr


def test_namespaces_can_be_imported_in_every_spelling(record):
    recorded = record("""
        import tensorflow.nn
        import tensorflow.compat.v2 as v2
        from tensorflow.linalg import matmul
        from tensorflow import data
        import tensorflow as tf
        assert v2 is tf and tf.nn is tensorflow.nn and matmul is tf.matmul and data.Dataset and "zeros" in dir(tf)
    """)
    assert recorded.status == 0, recorded.stderr


@pytest.mark.tsan
def test_threads_share_a_plan_and_a_variable(record):
    recorded = record("""
        import threading
        import tensorflow as tf
        total = tf.Variable(tf.zeros([70_000]))
        step = tf.function(lambda x: total.assign_add(tf.abs(x) * 2 - 1)[0])
        threads = [threading.Thread(target=lambda: [step(tf.ones([70_000])) for _ in range(50)]) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        print(tf.reduce_min(total).numpy(), tf.reduce_max(total).numpy())
    """)
    assert recorded.stdout == "200.0 200.0\n", recorded.stderr
    assert recorded.rows("SELECT sum(count) FROM call_total") == [(200,)]


def test_a_daemon_thread_inside_a_kernel_does_not_spoil_the_exit(record):
    recorded = record("""
        import threading, time
        import tensorflow as tf
        x = tf.ones([70_000])
        def work():
            while True:
                tf.exp(x)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """)
    assert recorded.status == 0, recorded.stderr
