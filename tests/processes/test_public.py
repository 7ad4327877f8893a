"""`tfscope.record()`, the cell magic and the pytest plugin, in a Python that has TensorFlow and the package."""

import json
import os
import shutil
import subprocess
import sys
import textwrap

import pytest
import tomllib

INDEPENDENT = True


@pytest.fixture
def environment(tfscope, root, build, tmp_path):
    """The package as a wheel lays it out, with the build's programs in it."""
    site = tmp_path / "site-packages"
    shutil.copytree(root / "engine/worker/public", site / "tfscope")
    for folder in ("bin", "lib"):
        (site / "tfscope" / folder).symlink_to(build / folder)
    plugins = tomllib.loads((root / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"]
    (site / "tfscope-0.dist-info").mkdir()
    (site / "tfscope-0.dist-info/METADATA").write_text("Name: tfscope\nVersion: 0\n")
    (site / "tfscope-0.dist-info/entry_points.txt").write_text(f"[pytest11]\ntfscope = {plugins['tfscope']}\n")
    (tensorflow,) = tfscope.tensorflow_python().parent.parent.glob("lib/*/site-packages")
    return {**os.environ, "PYTHONPATH": f"{site}:{tensorflow}", "TMPDIR": str(tmp_path), "TF_CPP_MIN_LOG_LEVEL": "3"}


@pytest.fixture
def python(environment, tmp_path):
    def run(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(text).lstrip("\n"))
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)

    return run


PROGRAM = """
    import json, os, sys, time
    import tfscope
    assert "tensorflow" not in sys.modules
    import keras, numpy as np, tensorflow as tf

    def state():
        packages = ("tensorflow", "keras", "os", "subprocess")
        modules = [each for name, each in list(sys.modules.items()) if name.split(".")[0] in packages]
        owners = modules + [value for each in modules for value in vars(each).values() if issubclass(type(value), type)]
        def is_ours(value):
            value = value.__func__ if type(value) is staticmethod else value
            if type(value) is not type(state):
                is_native = type(value).__module__ == "tfscope_probe"
                return is_native or type(value).__name__ == "instancemethod" and "tfscope" in repr(value.__func__)
            cells = dict(zip(value.__code__.co_freevars, value.__closure__ or ()))
            is_inside = "fn" in cells and is_ours(cells["fn"].cell_contents)
            return is_inside or "tfscope_worker" in value.__code__.co_filename
        hooks = sorted({name for owner in owners for name, value in list(vars(owner).items()) if is_ours(value)})
        finders = [type(each).__name__ for each in sys.meta_path]
        return hooks, finders, sys.gettrace(), len(sys._current_frames()), os.popen("echo $TFSCOPE_CHILD").read()

    @tf.function
    def scale(x, gain):
        return x * gain

    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    fit = lambda: model.fit(np.ones((8, 2)), np.ones(8), batch_size=2, verbose=0)
    fit(), scale(tf.ones(2), 0)
    before, reports = state(), []
    with tfscope.record("warm.tfscope") as recording:
        assert state()[0]
        fit(), scale(tf.ones(2), 0)
    reports.append(recording.report())
    try:
        with tfscope.record() as recording:
            for gain in range(14):
                scale(tf.ones(2), gain)
            with tfscope.record():
                pass
    except tfscope.RecordingError as error:
        assert "already" in str(error)
    reports.append(recording.report())
    try:
        tfscope.record("program.py").__enter__()
    except tfscope.RecordingError as error:
        reports.append(str(error))
    for _ in range(50):
        time.sleep(0.1 * (state() != before))
    assert state() == before, (state(), before)
    print(json.dumps(reports))
"""


def test_record_sees_what_was_traced_before_and_leaves_no_hook(python, tmp_path):
    done = python("program.py", program=PROGRAM)
    assert done.returncode == 0, done.stderr
    warm, retracing, refusal = json.loads(done.stdout)
    functions = {each["label"]: (each["calls"], len(each["traces"])) for each in warm["functions"]}
    assert (functions, warm["findings"], warm["complete"]) == (
        {"fit: training step": (4, 0), "scale": (1, 0)},
        [],
        True,
    )
    (scale,) = retracing["functions"]
    assert [trace["cause"] for trace in scale["traces"]] == ["python_value"] * 13
    assert ([each["kind"] for each in retracing["findings"]], retracing["exit"]["status"]) == (["retracing"], 1)
    assert "program.py" in refusal and (tmp_path / "program.py").read_text().startswith("import json")
    assert (tmp_path / "warm.tfscope").exists()


SUITE = """
    import pytest
    import tensorflow as tf

    @tf.function
    def scale(x, gain):
        return x * gain

    @pytest.mark.max_traces(1)
    @pytest.mark.parametrize("size", range(1, 14))
    def test_shapes(size):
        assert scale(tf.ones(size), 1).shape == [size]

    @pytest.mark.max_traces(1)
    def test_over_budget():
        scale(tf.ones(20), 2), scale(tf.ones(20), 3)

    def test_retracing():
        for gain in range(14):
            scale(tf.ones(30), gain)

    def test_own_failure():
        assert 1 == 2
"""


@pytest.mark.parametrize(
    ("arguments", "failed"),
    [
        (["--tfscope"], ["over_budget", "own_failure", "retracing"]),
        pytest.param(
            ["--tfscope", "-n", "2", "--cov", "."], ["over_budget", "own_failure", "retracing"], marks=pytest.mark.full
        ),
        pytest.param([], ["over_budget", "own_failure"], marks=pytest.mark.full),
    ],
)
def test_the_plugin_judges_test_by_test(python, arguments, failed):
    done = python("-m", "pytest", "-q", "-rf", *arguments, "test_suite.py", test_suite=SUITE)
    names = [line.split("::test_")[1].split()[0] for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert sorted(names) == failed, done.stdout + done.stderr
    assert "`scale` was traced 2 times, more than max_traces(1)" in done.stdout
    assert ("[retracing]" in done.stdout) == ("retracing" in failed)


def test_the_plugin_does_nothing_unless_asked(python):
    suite = "import sys\ndef test_nothing():\n    assert not {'tfscope_worker', 'tensorflow'} & set(sys.modules)\n"
    done = python("-m", "pytest", "-q", "test_suite.py", test_suite=suite)
    assert (done.returncode, "--tfscope" in python("-m", "pytest", "--help").stdout) == (0, True), done.stdout


CELL = """%%tfscope
@tf.function
def scale(x, gain):
    return x * len(gain)
for _ in range(9):
    scale(tf.ones(600), "a")
for size in range(14):
    last = scale(tf.ones(600), "<b>" * size)
"""


def test_the_magic_in_a_real_kernel(environment, tmp_path):
    from jupyter_client import KernelManager

    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    manager.start_kernel(env={**environment, "DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}, cwd=tmp_path)
    client, shown = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(60)
        cells = [
            "%load_ext tfscope\nimport tensorflow as tf",
            CELL,
            "float(last[0])",
            "%%tfscope\n1 / 0",
            "%tfscope_open",
        ]
        replies = [client.execute_interactive(cell, timeout=120, output_hook=shown.append) for cell in cells]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert [reply["content"]["status"] for reply in replies] == ["ok", "ok", "ok", "error", "error"]
    page, result, _ = [message["content"]["data"] for message in shown if "data" in message["content"]]
    assert result["text/plain"] == "39.0"
    for words in ("<b>Retracing</b>, line 8", "Dispatch", "data:image/svg+xml", "%tfscope_open"):
        assert words in page["text/html"]
