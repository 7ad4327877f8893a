"""What keeps the recording from bending its own figures. `./dev bench probe` has the costs themselves."""

import json

import pytest

COUNTS_PYTHON = """
    import collections, json, sys
    import tensorflow as tf

    total = tf.function(lambda x: x + x)
    x = tf.ones(3)

    def our_frames(work):
        counts = []
        for _ in range(1500):
            counts.append(0)

            def count(frame, event, argument):
                counts[-1] += event == "call" and "tfscope_worker" in frame.f_code.co_filename

            sys.setprofile(count)
            work()
            sys.setprofile(None)
        return collections.Counter(counts).most_common(1)[0][0]

    def call():
        return total(x)

    def op():
        return x * x

    print(json.dumps([our_frames(call), our_frames(op)]))
"""


def test_a_usual_call_or_op_runs_no_python_of_ours_and_is_still_counted(record_on, version):
    run = record_on(version, COUNTS_PYTHON, "--no-watch")
    assert json.loads(run.stdout) == [0, 0], run.stderr
    assert run.function("<lambda>")["calls"] == 1500
    assert run.rows("SELECT DISTINCT line FROM call JOIN site ON site.id = call.site") == [(21,)]
    assert run.rows("SELECT line, max(count) FROM eager_total JOIN site ON site.id = eager_total.site") == [(24, 1500)]


def test_calls_under_a_signature_are_native_too_and_each_has_its_own_size(record_on, version):
    run = record_on(
        version,
        """
        import collections, sys
        import tensorflow as tf

        total = tf.function(lambda x: x + x, input_signature=[tf.TensorSpec([None])])
        counts = []

        def count(frame, event, argument):
            counts[-1] += event == "call" and "tfscope_worker" in frame.f_code.co_filename

        for x in [tf.ones(2), tf.ones(5)] * 200:
            counts.append(0)
            sys.setprofile(count)
            total(x)
            sys.setprofile(None)
        print(collections.Counter(counts).most_common(1)[0][0])
        """,
    )
    assert run.stdout == "0\n", run.stderr
    assert run.rows("SELECT elements, count(*) FROM call GROUP BY 1 ORDER BY 1") == [(2, 200), (5, 200)]


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_lines_far_into_a_long_module_are_exact(record, backend):
    padding = "x = [1, 2, abs(3)]\n" * 900
    run = record(
        f"import tensorflow as tf\nf = tf.function(lambda n: n)\n{padding}f(1)\nf(2)\n{padding}f(3)\n", backend=backend
    )
    assert run.rows("SELECT line FROM call JOIN site ON site.id = call.site") == [(903,), (904,), (1805,)]


def test_a_script_has_one_frame_under_it_for_tensorflow_to_copy(record):
    run = record("import inspect; print(len(inspect.stack()))", backend="tensorflow")
    assert run.stdout == "2\n"


def test_lines_of_a_custom_gradient_are_followed_between_tensorflows_own_gradients(record):
    run = record(
        """
        import tensorflow as tf

        limit = 1.0

        @tf.custom_gradient
        def clipped(x):
            def backward(upstream):
                return upstream * limit
            return tf.identity(x), backward

        @tf.function
        def slope(x):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = tf.reduce_sum(tf.tanh(clipped(tf.tanh(x))))
            return tape.gradient(y, x)

        for limit in (1.0, 2.0, 3.0):
            slope(tf.ones(2))
        """,
        backend="tensorflow",
    )
    assert [(each["line"], each["kind"]) for each in run.report()["findings"]] == [(8, "stale_capture")]


def test_our_own_work_has_its_row_and_is_no_part_of_tracing(record):
    run = record(
        """
        import sys, time
        import tensorflow as tf

        watch = sys.modules["tfscope_worker.watch.trace_watch"].FrameWatch
        watch.line = lambda *_: time.sleep(0.2)

        def body(x):
            y = x + 1
            z = y + 1
            return z

        tf.function(body, autograph=False)(tf.ones(2))
        """,
        backend="tensorflow",
    )
    report = run.report()
    ((span_ns, own_ns),) = run.rows("SELECT end_ns - start_ns, own_ns FROM trace")
    assert own_ns >= 0.6e9
    assert abs(report["functions"][0]["traces"][0]["trace_us"] - (span_ns - own_ns) / 1e3) < 1
    assert report["breakdown"]["totals_us"]["tfscope"] >= 0.6e6
    assert abs(report["breakdown"]["totals_us"]["tracing"] - (span_ns - own_ns) / 1e3) < 1


def test_lines_are_followed_through_library_frames_and_one_line_loops(record_on, version):
    run = record_on(
        version,
        """
        import dataclasses
        import tensorflow as tf

        @dataclasses.dataclass
        class Scratch:
            seen: list

        rate, log = 1.0, []

        def scaled(x):
            log.append(1)
            return x * rate

        def body(x):
            Scratch([]).seen.append(x)
            try:
                tf.nest.map_structure(lambda _: 1 / 0, [x])
            except ZeroDivisionError:
                pass
            for _ in range(200): x = x + 1
            return tf.nest.map_structure(scaled, [x])

        step = tf.function(body, autograph=False)
        for rate in (1.0, 2.0, 3.0):
            step(tf.ones(2))
        """,
    )
    found = sorted((each["line"], each["kind"]) for each in run.report()["findings"])
    assert found == [(11, "trace_time_effect"), (12, "stale_capture"), (20, "unrolled_loop")]


def test_extra_samples_of_one_graph_leave_the_next_its_third_run(record):
    run = record(
        """
        import tensorflow as tf

        @tf.function
        def many_ops(x):
            for _ in tf.range(80):
                x = tf.cos(x) * 0.5
            return x

        @tf.function
        def later(x):
            return x + 1.0

        x = tf.ones([4])
        for function in [many_ops] * 48 + [later] * 4:
            function(x)
        """,
        backend="tensorflow",
    )
    *_, (third_of_later,), _ = run.rows("SELECT flags FROM call ORDER BY start_ns")
    assert third_of_later == 16
