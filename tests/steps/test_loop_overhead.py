"""What counts as a graph loop's bookkeeping, and that a busy machine does not change the verdict."""

import contextlib
import copy
import shutil
import sqlite3

import pytest


def kinds(run):
    return [(finding["kind"], finding["severity"]) for finding in run.report()["findings"]]


ROLLED = """
    import tensorflow as tf
    import rolling

    @tf.function
    def grow(x, count):
        return rolling.roll(x, count, lambda y: y + 1.0)

    x, count = tf.ones(50), {count}
    for _ in range({calls}):
        grow(x, count)
"""
ROLLING = """
import tensorflow as tf

def roll(x, count, finish):
    for _ in tf.range(count):
        x = finish(tf.abs(tf.maximum(x * 0.5, x - 1.0)) * x - x * x)
    return x
"""


# Once the graph is optimised, AddV2 only counts the passes.
BODY = {"Abs", "Add", "Maximum", "Mul", "Square", "Sub"}
FOUND = [("loop_overhead", "slow")]


def record_rolled(tfscope, folder, package_folder, count="120", calls=2500):
    (folder / package_folder).mkdir()
    (folder / package_folder / "rolling.py").write_text(ROLLING)
    script = ROLLED.format(count=count, calls=calls)
    return tfscope.record(script, folder, backend="tensorflow", env={"PYTHONPATH": str(folder / package_folder)})


@pytest.fixture(scope="module")
def rolled(tfscope, tmp_path_factory):
    return record_rolled(tfscope, tmp_path_factory.mktemp("rolled"), "mine")


def retimed(recorded, folder, body=0.2, slowdown=1.0, stall=0.0):
    """A copy whose times owe nothing to what this machine did meanwhile. All are shares of the run's mean call.

    Timing makes a call four times as long. `slowdown` lasts until a few calls after the last timed one. `stall` is
    added to one op of the body in each timed call.
    """
    run = copy.copy(recorded)
    run.session = shutil.copy(recorded.session, folder / "retimed.tfscope")
    ((mean,),) = run.rows("SELECT execute_ns / count FROM call_total WHERE flags = 0")
    with contextlib.closing(sqlite3.connect(run.session)) as connection, connection:
        # The probe gives up on timing a call that a busy machine draws out.
        connection.execute(
            "WITH seen AS (SELECT call, count(*) AS ops FROM op GROUP BY call) UPDATE call SET flags = flags & ~16 "
            "WHERE id NOT IN (SELECT call FROM seen WHERE ops = (SELECT max(ops) FROM seen))"
        )
        timed = connection.execute(
            "SELECT id, start_ns + dispatch_ns FROM call WHERE flags & 16 ORDER BY id"
        ).fetchall()
        lasts = "UPDATE call SET duration_ns = dispatch_ns + ?1, busy_ns = dispatch_ns + ?1 WHERE count = 1 AND "
        connection.execute(lasts + "flags = 0 AND id < ?2", (round(mean * slowdown), timed[-1][0] + 10))
        for call, start in timed:
            query = "SELECT slot, type FROM op JOIN op_name n ON n.id = name WHERE call = ? ORDER BY start_ns"
            ops = connection.execute(query, (call,)).fetchall()
            in_body = [slot for slot, type in ops if type in BODY]
            times = dict.fromkeys(in_body, round(mean * slowdown * body / len(in_body)))
            times[in_body[len(in_body) // 2]] += round(mean * stall)
            gap = round(mean * slowdown * (4 - body) / len(ops))
            now = start
            for slot, _ in ops:
                ns = times.get(slot, 1)
                connection.execute("UPDATE op SET start_ns = ?, duration_ns = ? WHERE slot = ?", (now, ns, slot))
                now += ns + gap
            connection.execute(lasts + "id = ?2", (now - start, call))
    return run


@pytest.mark.parametrize(
    "machine",
    [{}, {"slowdown": 3}, {"stall": 0.4}, {"slowdown": 3, "stall": 1.2}],
    ids=["steady", "a slow moment", "stalls", "both"],
)
def test_a_busy_machine_makes_a_body_neither_dear_nor_small(rolled, tmp_path, machine):
    small = retimed(rolled, tmp_path, body=0.2, **machine)
    assert kinds(small) == FOUND
    ((executed,),) = small.rows("SELECT execute_ns FROM call_total WHERE flags = 0")
    assert small.report()["findings"][0]["cost_us"] == pytest.approx(0.8 * executed / 1e3, rel=0.03)
    assert kinds(retimed(rolled, tmp_path, body=0.45, **machine)) == []


def test_a_body_that_is_dear_in_a_few_passes_is_not_bookkeeping(rolled, tmp_path):
    assert kinds(retimed(rolled, tmp_path, stall=2)) == []


def test_a_loop_that_may_have_gone_round_more_often_than_was_timed_gets_no_cost(tfscope, rolled, tmp_path):
    counted = record_rolled(tfscope, tmp_path, "mine", count="tf.constant(120)", calls=8000)
    ((executed,),) = counted.rows("SELECT execute_ns FROM call_total WHERE flags = 0")
    (steady,) = retimed(counted, tmp_path).report()["findings"]
    assert steady["cost_us"] == pytest.approx(0.8 * executed / 1e3, rel=0.03)
    assert "On average, a timed call went round 120 times." in steady["message"]

    (grown,) = retimed(counted, tmp_path, slowdown=0.3).report()["findings"]
    assert (grown["kind"], grown["severity"], grown["cost_us"]) == ("loop_overhead", "note", None)
    assert "In the 120 turns whose ops were timed" in grown["message"]

    (fixed,) = retimed(rolled, tmp_path, slowdown=0.3).report()["findings"]
    assert fixed["cost_us"] > 0


def test_a_loop_that_a_library_makes_is_not_the_users_to_unroll(tfscope, rolled, tmp_path):
    assert kinds(retimed(rolled, tmp_path)) == FOUND
    assert kinds(retimed(record_rolled(tfscope, tmp_path, "site-packages"), tmp_path)) == []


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
