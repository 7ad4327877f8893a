"""Dropped results, state that a library read, and reads and effects that go through a library."""

import os
import subprocess
import sys
import textwrap

import pytest

INDEPENDENT = True
PROGRAMS = {
    "dropped updates": """
        @tf.function
        def f(x):
            tf.tensor_scatter_nd_update(x, [[0]], [5.0])  # dropped_result
            tf.reshape(x, [1, -1])  # dropped_result
            rows = tf.TensorArray(tf.float32, 1)
            rows.write(0, x)  # dropped_result
            return x
        x = f(tf.ones(3))
        tf.tensor_scatter_nd_add(x, [[0]], [5.0])  # dropped_result
        data = tf.data.Dataset.range(4)
        data.shuffle(4).batch(2)  # dropped_result
    """,
    "statements that need no result": """
        v = tf.Variable([1.0, 2.0])
        @tf.function
        def f(x):
            v.assign_add(x)
            tf.debugging.assert_positive(x)
            return x
        f(tf.ones(2))
        rows = tf.TensorArray(tf.float32, 1)
        rows.write(0, 1.0)
        tf.transpose(tf.ones([2, 2]))
        open(os.devnull, "w").write(str(tf.data.Dataset.range(4).batch(2)))
        if not v.trainable:
            tf.tensor_scatter_nd_add(v, [[0]], [5.0])
    """,
    "the environment": """
        os.environ["GAIN"] = "2"
        f = tf.function(lambda x: x * float(os.environ["GAIN"]))  # stale_capture
        g = tf.function(lambda x: x * float(os.getenv("OFFSET", "0")))  # stale_capture
        h = tf.function(lambda x: x * float(os.environ.get("OTHER", "0")))
        for _ in range(2):
            [each(tf.ones(2)) for each in (f, g, h)]
            os.environ.update(GAIN="3", OFFSET="1")
    """,
    "a heap": """
        best, sizes = [], [3, 1, 2]
        @tf.function
        def f(x):
            heapq.heappush(best, 1.0)  # trace_time_effect
            own = []
            heapq.heappush(own, 1.0)
            return x * heapq.nsmallest(1, sizes)[0] * np.prod(sizes)
        for _ in range(3):
            f(tf.ones(2))
    """,
    "one element of a big array": """
        table, other = np.ones((700, 700), np.float32), np.ones((700, 700), np.float32)
        @tf.function
        def f(x):
            x = x + tf.reduce_sum(other)
            return x + tf.reduce_sum(table)  # stale_capture
        for step in range(8):
            table[123, 456] += step == 6
            f(tf.ones(2))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(check_marks, name, either):
    check_marks(PROGRAMS[name], either)


@pytest.mark.parametrize(
    ("fold", "copies"),
    [
        ("functools.reduce(lambda y, k: tf.sin(y) + k, range(150), x)", 150),
        ("functools.reduce(tf.add, steps, x)", 200),
        ("functools.reduce(lambda y, k: tf.sin(y) + k, range(5), x)", 0),
    ],
)
def test_a_fold_unrolls(record, fold, copies, either):
    source = (
        f"import functools\nimport tensorflow as tf\nsteps = [0.5] * 200\n@tf.function\ndef f(x):\n    return {fold}\n"
    )
    findings = record(source + "f(tf.ones(2))\n", backend=either).report()["findings"]
    assert [(each["kind"], each["line"], f"{copies} copies" in each["message"]) for each in findings] == (
        [("unrolled_loop", 6, True)] if copies else []
    )


KERAS = """
    import keras
    x, y = np.ones((8, 4), "float32"), np.ones((8, 1), "float32")
    def build():
        body = keras.Sequential([keras.layers.Dense(3), keras.layers.Dropout(0.0)])
        model = keras.Sequential([keras.Input((4,)), body, keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(), keras.losses.BinaryCrossentropy())
        model.train_on_batch(x, y)
        return model, body
"""
KERAS_PROGRAMS = {
    "changed": """
        model, body = build()
        body.layers[1].rate = 0.5  # stale_capture
        model.train_on_batch(x, y)
        model.optimizer.clipnorm = 1.0  # stale_capture
        model.train_on_batch(x, y)
        body.trainable = False  # stale_capture
        model.train_on_batch(x, y)
    """,
    "harmless": """
        model, body = build()
        model.evaluate(x, y, verbose=0), model.predict(x, verbose=0)
        model.optimizer.learning_rate = 0.5
        model.stop_training, body.remark = False, "a note of the user's"
        model.train_on_batch(x, y)
        body.trainable, body.layers[1].rate = False, 0.5
        model.evaluate(x, y, verbose=0), model.predict(x, verbose=0)
        body.trainable, body.layers[1].rate = True, 0.0
        model.train_on_batch(x, y)
        body.trainable = False
        model.compile("sgd", "mse")
        model.train_on_batch(x, y)
    """,
    "in a loop of the user's": """
        model, body = build()
        loss = keras.losses.Huber()
        @tf.function
        def step():
            with tf.GradientTape() as tape:
                cost = tf.reduce_sum(body(x, training=True)) + tf.reduce_sum(model(x))
            return tape.gradient(cost, model.trainable_variables)
        step()
        for layer in body.layers:
            layer.trainable = False  # stale_capture
        step()
    """,
}


@pytest.mark.parametrize(
    "name",
    [
        name if name != "in a loop of the user's" else pytest.param(name, marks=pytest.mark.full)
        for name in KERAS_PROGRAMS
    ],
)
def test_state_that_keras_read(check_marks, name):
    check_marks(textwrap.dedent(KERAS) + textwrap.dedent(KERAS_PROGRAMS[name]), "tensorflow")


@pytest.mark.full
def test_replicas_are_followed(check_marks):
    source = """
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2)
        strategy, gain = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]), 1.0
        def replica(x):
            return x * gain  # stale_capture
        step = tf.function(lambda x: strategy.run(replica, (x,)))
        step(tf.ones(2))
        gain = 2.0
        step(tf.ones(2))
    """
    check_marks(source, "tensorflow")


PACKAGE = "import tensorflow as tf\ngain = 1.0\n@tf.function\ndef scale(x):\n    return x * gain\n"
USES_PACKAGE = "import shelf, tensorflow as tf\nshelf.scale(tf.ones(2))\nshelf.gain = 2.0\nshelf.scale(tf.ones(2))\n"


def places(recorded):
    return [(os.path.basename(each["file"]), each["line"]) for each in recorded.report()["findings"]]


def test_an_installed_package_counts_only_if_it_is_included(record, tmp_path):
    folder = tmp_path / "site-packages/shelf"
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text(PACKAGE)
    environment = {**os.environ, "PYTHONPATH": str(folder.parent)}
    assert places(record(USES_PACKAGE, env=environment)) == []
    assert places(record(USES_PACKAGE, "--include", "shelf", env=environment)) == [("__init__.py", 5)]
    for name in ("shelves", "shelf.absent", "keras", "a/b"):
        refused = record(USES_PACKAGE, "--include", name, env=environment)
        assert (refused.status, f"--include {name}:" in refused.stderr) == (125, True)


def test_what_pip_put_into_another_folder_is_a_library_and_its_neighbours_are_not(record, tmp_path):
    (tmp_path / "layer/shelf-1.dist-info").mkdir(parents=True)
    (tmp_path / "layer/shelf.py").write_text(PACKAGE)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "layer")}
    for listed, expected in (("shelf.py", []), ("other.py", [("shelf.py", 5)])):
        (tmp_path / "layer/shelf-1.dist-info/RECORD").write_text(f"{listed},sha256=0,1\n")
        assert places(record(USES_PACKAGE, env=environment)) == expected


def test_a_stream_of_the_users_is_not_blamed_for_what_others_write(check_marks, either):
    source = """
        import sys, warnings
        class Tee:
            def __init__(self, stream):
                self.stream, self.lines = stream, []
            def write(tee, text):
                tee.lines.append(text)
                tee.stream.write(text)
            def flush(self):
                self.stream.flush()
        class Log:
            lines = []
            def write(self, text):
                self.lines.append(text)  # trace_time_effect
        sys.stderr, log = Tee(sys.stderr), Log()
        @tf.function
        def f(x):
            warnings.warn("old")
            log.write("step")
            return x + 1
        for _ in range(3):
            f(tf.ones(2))
    """
    check_marks(source, either)


def test_a_function_that_is_only_named_like_a_streams_is_watched(check_marks, either):
    source = """
        gain, seen = 1.0, []
        class Model:
            @tf.function
            def emit(self, x):
                seen.append(1)  # trace_time_effect
                return x * gain  # stale_capture
        def write():
            return tf.constant(gain)  # stale_capture
        @tf.function
        def choose(x):
            return tf.cond(x[0] > 0, write, write)
        model = Model()
        for gain in (1.0, 2.0, 3.0):
            choose(model.emit(tf.ones(2)))
    """
    check_marks(source, either)


def test_a_log_handler_of_the_users_is_not_blamed(check_marks, either):
    source = """
        import logging
        class Counting(logging.Handler):
            count = 0
            def emit(self, record):
                self.count += 1
        log = logging.getLogger("mine")
        log.addHandler(Counting())
        @tf.function
        def f(x):
            log.warning("step")  # trace_time_effect
            return x + 1
        for _ in range(3):
            f(tf.ones(2))
            log.warning("between")
    """
    check_marks(source, either)


def test_an_editable_install_counts_by_default(record, tmp_path):
    home = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", home], check=True)
    (home / "src").mkdir()  # Where pip checks out `-e git+...`.
    (home / "src/shelf.py").write_text(PACKAGE)
    (next(home.glob("lib/*/site-packages")) / "__editable__.shelf.pth").write_text(str(home / "src"))
    assert places(record(USES_PACKAGE, "--backend", "embedded", "--python", home)) == [("shelf.py", 5)]


def test_without_the_watchers_it_says_so(record):
    checked = record(PACKAGE + "scale(tf.ones(2))\n", "--no-watch", command="check")
    assert (checked.status, [gap["what"] for gap in checked.report()["not_seen"]]) == (125, ["watchers"])


PARTS = """\
import tensorflow as tf
gain = 1.0
def helper(y):
    scaled = y * gain
    return scaled
@tf.function
def f(x):
    total = x + 1.0
    for _ in tf.range(2):
        total = helper(total) - 0.5
    return total * 2.0
for call in range(1, 31):
    gain = 3.0 if call >= 17 else 1.0
    f(tf.ones(4))
"""


def test_compare_names_the_call_the_tensor_and_the_line(record, either):
    compared = record(PARTS, backend=either, command="compare")
    expected = {"call": 17, "tensor": "scaled", "file": "script.py", "line": 4}
    assert compared.function("f")["comparison"]["first_difference"] == expected
    assert "first part at script.py:4, where `scaled`" in " ".join(compared.report("text").split())


def test_compare_can_leave_the_line_unsought(record):
    compared = record(PARTS, "--no-rerun", command="compare")
    expected = {"call": 17, "tensor": None, "file": None, "line": None}
    assert compared.function("f")["comparison"]["first_difference"] == expected
