"""Damaged files, and input pipelines that are abandoned or fail, end in a clear error and never in a crash."""

import subprocess
import textwrap

import pytest

pytestmark = pytest.mark.asan


@pytest.fixture
def run(tfscope, standin_environment, tmp_path):
    def run(source):
        script = tmp_path / "script.py"
        script.write_text("import pathlib, time\nimport tensorflow as tf\n" + textwrap.dedent(source))
        command = [tfscope.engine_python, script]
        return subprocess.run(
            command, cwd=tmp_path, env=standin_environment, capture_output=True, text=True, timeout=120
        )

    return run


def test_every_damaged_byte_of_a_checkpoint_is_noticed_or_harmless(run):
    done = run("""
        words, numbers = tf.Variable(["ab", "c"]), tf.Variable([1.5, 2.5])
        checkpoint = tf.train.Checkpoint(words=words, numbers=numbers)
        checkpoint.write("saved")
        outcomes = set()
        for path in sorted(pathlib.Path().glob("saved.*")):
            whole = path.read_bytes()
            for at in range(len(whole)):
                for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :]):
                    path.write_bytes(damaged)
                    try:
                        checkpoint.read("saved")
                    except tf.errors.DataLossError as error:
                        outcomes.add("the checkpoint saved is damaged" in error.message)
                    assert words.numpy().tolist() == [b"ab", b"c"] and numbers.numpy().tolist() == [1.5, 2.5]
            path.write_bytes(whole)
        print(outcomes)
    """)
    assert done.stdout == "{True}\n", done.stderr


def test_a_damaged_saved_model_raises_and_never_crashes(run):
    done = run("""
        model = tf.Module()
        model.w = tf.Variable([2.0])
        scale = lambda x: tf.while_loop(lambda y: y[0] < 0, lambda y: [y * model.w], [x])[0]
        model.f = tf.function(lambda x: scale(x) if x[0] > 0 else x, input_signature=[tf.TensorSpec([1])])
        tf.saved_model.save(model, "model")
        path = pathlib.Path("model/saved_model.pb")
        whole, failures = path.read_bytes(), 0
        for at in range(0, len(whole), 5):
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 3]) + whole[at + 1 :])
            try:
                tf.saved_model.load("model").f.get_concrete_function()
            except Exception:
                failures += 1
        path.write_bytes(whole[:100])
        print(failures > 0)
        tf.saved_model.load("model")
    """)
    assert done.stdout == "True\n", done.stderr
    assert "OSError: model/saved_model.pb is damaged" in done.stderr


def test_a_missing_op_stops_only_the_function_that_has_it(run):
    done = run("""
        model = tf.Module()
        model.good = tf.function(lambda: tf.cos(0.0), input_signature=[])
        model.bad = tf.function(lambda: tf.tanh(0.0), input_signature=[])
        tf.saved_model.save(model, "model")
        path = pathlib.Path("model/saved_model.pb")
        path.write_bytes(path.read_bytes().replace(b"Tanh", b"Tank"))
        loaded = tf.saved_model.load("model")
        print(float(loaded.good()))
        loaded.bad()
    """)
    assert done.stdout == "1.0\n", done.stderr
    assert "Tank op, which the embedded engine lacks. Use --backend tensorflow" in done.stderr


@pytest.mark.tsan
def test_input_threads_end_with_their_iterator_and_with_the_script(run):
    done = run("""
        def slow():
            while True:
                time.sleep(0.001)
                yield 1

        source = tf.data.Dataset.from_generator(slow, output_signature=tf.TensorSpec([], tf.int32))
        double = lambda v: tf.numpy_function(lambda a: a + a, [v], tf.int32)
        dataset = source.map(double, num_parallel_calls=3).prefetch(2)
        threads = lambda: len(list(pathlib.Path("/proc/self/task").iterdir()))
        next(iter(dataset))
        before = threads()
        print(sum(int(next(iter(dataset))) for _ in range(20)), threads() - before < 4)
        left_open = iter(dataset)
        next(left_open)
    """)
    assert (done.returncode, done.stdout) == (0, "40 True\n"), done.stderr


def test_a_staging_error_points_at_the_users_line(run):
    done = run("""
        @tf.function
        def f(x):
            for _ in tf.range(2):
                if x > 0:
                    y = x
                x += y + tf.constant(1.0)
            return x

        f(tf.constant(1))
    """)
    assert 'script.py", line 6' in done.stderr
    assert "ValueError: `y` has no value before the loop" in done.stderr
