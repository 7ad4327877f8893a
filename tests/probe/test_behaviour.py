"""The program behaves as it does without the probe, whatever happens to the probe."""

import difflib
import os
import re
import subprocess

COUNTING = """
    import tensorflow as tf

    @tf.function
    def inner(x):
        return x + 1

    @tf.function
    def step(x):
        return inner(x)

    try:
        for i in range(10):
            print(int(step(tf.constant(i))))
    finally:
        print("unwound")
"""


def steady(text):
    """Without what differs between any two runs."""
    text = re.sub(r"__autograph_generated_file\w+|0x[0-9a-f]+|\S+\.xplane\.pb", "", text)
    return re.sub(r"(?m)^(\d{4}-\d\d-\d\d [\d:.]+: |[IWE]0000 [\d:. ]+)|pid=\d+", "", text)


def differences(plain, recorded):
    return "\n".join(difflib.unified_diff(steady(plain).splitlines(), steady(recorded).splitlines(), n=1))


def test_output_errors_and_status_are_the_same(tfscope, record_on, version, fixtures, tmp_path):
    program = fixtures / "behaviour/program.py"
    # With TensorFlow's own logging on, so that the profiler's lines would show.
    environment = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
    options = {"input": "typed\n", "env": environment | {"PYTHONDONTWRITEBYTECODE": "1"}}
    command = [tfscope.tensorflow_python(version), program, "-x", "two words"]
    plain = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)
    run = record_on(version, program, "--", "-x", "two words", **options)

    assert "own profile: True True" in plain.stdout and "[4, 9]" in plain.stdout
    assert run.status == plain.returncode == 1
    changed = differences(plain.stdout, run.stdout) + differences(plain.stderr, run.stderr)
    assert not changed, changed
    assert run.report()["exit"]["error"]["type"] == "ValueError"
    assert run.rows("SELECT count(*) FROM op_name WHERE type = 'Exp'") == [(1,)], "timing resumes after the script's"
    assert run.rows("SELECT 1 FROM function WHERE name = '<lambda>'"), "a child is recorded too"


def test_a_fault_in_the_probe_stops_only_the_recording(record):
    run = record(
        """
        import sys
        import tensorflow as tf

        double = tf.function(lambda x: x * 2)
        print(int(double(tf.constant(1))))
        sys.modules["tfscope_worker.probe.tracing"].encode_graph = None
        print(float(double(tf.constant(2.0))), int(double(tf.constant(3))))
        """,
        backend="tensorflow",
    )
    assert run.stdout == "2\n4.0 6\n"
    assert any("fault in tfscope" in text for (text,) in run.rows("SELECT text FROM notice"))
    assert not run.report()["complete"]
    assert run.rows("SELECT count(*) FROM call") == [(1,)]


def test_a_version_that_lacks_hooks_is_recorded_as_far_as_it_can_be(record):
    run = record(
        """
        import sys

        probe = sys.modules["tfscope_worker.probe"]
        attach = probe._attach

        def attach_to_less(recording):
            del sys.modules["tensorflow.python.eager.context"].enable_graph_collection
            del sys.modules["tensorflow.python.profiler.profiler_v2"]._pywrap_profiler
            attach(recording)

        probe._attach = attach_to_less
        import tensorflow as tf

        @tf.function
        def double(x):
            return x * 2

        print(int(double(1)), int(double(2)))
        """,
        backend="tensorflow",
    )
    assert (run.status, run.stdout) == (0, "2 4\n")
    (gap,) = run.report()["not_seen"]
    assert gap["what"] == "op_times" and "Not recorded: graphs as they ran; op times." in gap["message"]
    assert [trace["cause"] for trace in run.function("double")["traces"]] == ["first_call", "python_value"]


def test_the_script_is_unwound_after_a_window_of_calls(record):
    run = record(COUNTING, "--skip-calls", "2", "--max-calls", "3", backend="tensorflow")
    assert (run.status, run.stdout.split()) == (0, ["1", "2", "3", "4", "5", "unwound"])
    assert run.rows("SELECT count(*) FROM call WHERE NOT flags & (4 | 64)") == [(3,)]
    assert len(run.function("step")["traces"]) == 1, "traces before the window are kept"
    assert run.rows("SELECT count(*) FROM op WHERE call NOT IN (SELECT id FROM call)") == [(0,)]


def test_an_eager_run_can_go_on_past_its_window(record):
    run = record(COUNTING, "--eager", "--max-calls", "4", "--keep-running", backend="tensorflow")
    assert (run.status, len(run.stdout.split())) == (0, 11)
    eager, nested = 8, 4
    assert sorted(run.rows("SELECT flags & ~16 FROM call")) == 4 * [(eager,)] + 4 * [(eager | nested,)]
    assert run.rows("SELECT count(*) FROM trace") == [(0,)]
    assert run.rows("SELECT DISTINCT type FROM op JOIN op_name n ON n.id = op.name WHERE call") == [("AddV2",)]


def test_a_long_loop_is_timed_only_in_part(record_on, version, fixtures):
    run = record_on(version, fixtures / "long_loop.py")
    assert (run.status, run.stdout) == (0, "2.0\n")
    ((timed,),) = run.rows("SELECT count FROM op_total t JOIN op_name n ON n.id = t.name WHERE node LIKE '%/step'")
    assert 0 < timed < 100_000
    assert run.rows("SELECT value FROM counter WHERE name = 'calls_timed_in_part'") == [(1,)]


def test_batched_calls_all_arrive_and_few_are_timed(record):
    run = record(
        """
        import tensorflow as tf

        double = tf.function(lambda x: x * 2)
        x = tf.constant(1)
        for _ in range(30_000):
            double(x)
        """,
        backend="tensorflow",
    )
    assert run.rows("SELECT count(DISTINCT id) FROM call") == [(30_000,)]
    assert 2 < run.rows("SELECT count(DISTINCT call) FROM op")[0][0] < 1000
