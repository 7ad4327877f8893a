"""tfscope report, check, diff and fix, as a user runs them."""

import json
import shutil
import subprocess
import textwrap

import pytest

INDEPENDENT = True

HEALTHY = """
    import tensorflow as tf

    @tf.function
    def scale(x, training):
        return x * 2 if training else x

    for training in (True, False, True):
        print(float(scale(tf.constant(1.0), training)))
"""
RETRACING = """
    import tensorflow as tf

    @tf.function
    def scale(x, step):
        return x * tf.cast(step, tf.float32)

    for step in range(12):
        print(float(scale(tf.constant(1.0), step)))
"""
BUCKETS = """
    import tensorflow as tf

    @tf.function
    def total(x):
        return tf.reduce_sum(x)

    for _ in range(8):
        for length in (2, 4, 8, 16, 32):
            total(tf.ones([length]))
"""


@pytest.fixture
def run(tfscope, tmp_path):
    """run(command, source, *arguments) writes the source to script.py, and runs the command on it."""

    def run(command, source, *arguments, name="script.py"):
        (tmp_path / name).write_text(textwrap.dedent(source).lstrip("\n"))
        return tfscope(command, name, *tfscope.backend_arguments("embedded"), *arguments, cwd=tmp_path)

    return run


def test_the_text_report_names_the_argument_the_line_and_the_cure(record):
    text = record(RETRACING).report("text")
    assert "script.py:8: slow: retracing" in text
    assert "`step` took 12 values at line 8" in text
    assert "step: 4 → 5" in text
    assert "Fix: Pass `step` as a tensor" in text


def test_a_value_cannot_move_the_cursor_or_forge_a_line(record):
    recorded = record("""
        import tensorflow as tf
        def body(x):
            return x
        body.__name__ = "a\\x1b[2J\\nb"
        tf.function(body)(1)
    """)
    assert "\x1b" not in recorded.report("text")
    assert "a\\x1b[2J\\nb" in recorded.report("text")


def test_retracing_that_has_levelled_off_is_a_note(record):
    (finding,) = record(BUCKETS).report()["findings"]
    assert (finding["kind"], finding["severity"]) == ("retracing", "note")
    assert "probably fine" in finding["message"]


@pytest.mark.parametrize(
    ("source", "arguments", "status"),
    [
        (HEALTHY, [], 0),
        (HEALTHY, ["--max-traces", "2"], 0),
        (HEALTHY, ["--max-traces", "1"], 1),
        (RETRACING, [], 1),
        (RETRACING.replace("12", "6"), [], 0),
        (RETRACING, ["--max-traces", "12"], 0),
        (RETRACING, ["--fail-on", "stale_capture,error"], 0),
        (RETRACING, ["--fail-on", "stale"], 2),
        (RETRACING.replace("step)))", "step)))  # tfscope: ignore[retracing]"), [], 0),
        (RETRACING.replace("step)))", "step)))  # tfscope: ignore[stale_capture]"), [], 1),
        (RETRACING.replace("@tf.function", "@tf.function  # tfscope: ignore[error, retracing]"), [], 0),
        (BUCKETS, [], 0),
        (BUCKETS, ["--fail-on", "retracing"], 1),
        (HEALTHY + "    1 / 0", [], 125),
        (HEALTHY + "    while True: pass", ["--timeout", "1"], 125),
        (HEALTHY + "    scale({1}, True)", [], 1),
        ("print('no function')", [], 125),
    ],
    ids=lambda value: "script" if isinstance(value, str) else None,
)
def test_check_exits_with(run, source, arguments, status):
    done = run("check", source, *arguments)
    assert done.returncode == status, done.stdout + done.stderr


def test_check_prints_file_and_line_for_a_script_or_a_session(run, tfscope, tmp_path):
    of_script = run("check", RETRACING, "-q", "-o", "kept.tfscope")
    assert of_script.stdout.startswith("script.py:8: slow: `scale` was traced 12 times")
    assert tfscope("check", "kept.tfscope", cwd=tmp_path).stdout == of_script.stdout


def test_check_never_runs_a_damaged_session_as_a_script(tfscope, tmp_path):
    (tmp_path / "bad.tfscope").write_text("open('ran', 'w')")
    assert tfscope("check", "bad.tfscope", cwd=tmp_path).returncode == 125
    assert not (tmp_path / "ran").exists()


def test_diff_goes_function_by_function(run, tfscope, tmp_path):
    run("run", RETRACING, "-o", "before.tfscope")
    run("run", RETRACING.replace(", step)))", ", tf.constant(step))))"), "-o", "after.tfscope", name="other.py")
    diff = json.loads(tfscope("diff", "before.tfscope", "after.tfscope", "--format", "json", cwd=tmp_path).stdout)
    (function,) = diff["functions"]
    assert (function["before"]["traces"], function["after"]["traces"]) == (12, 1)
    assert [finding["kind"] for finding in diff["findings"]["resolved"]] == ["retracing"]
    assert diff["same_output"]
    assert "1 new finding" in tfscope("diff", "after.tfscope", "before.tfscope", cwd=tmp_path).stdout


def test_the_stderr_of_a_run_in_a_terminal_is_no_difference_in_output(tfscope, tmp_path):
    (tmp_path / "logs.py").write_text(
        "import datetime, sys\n"
        "print(f'{datetime.datetime.now():%F %T.%f}: I cpu_feature_guard.cc:210] AVX2', file=sys.stderr)\n"
        "print('loading', file=sys.stderr)\n"
        "print(sys.argv[1])\n"
    )
    command = [tfscope.executable, "run", "logs.py", "-q", "-o", "terminal.tfscope", "--", "same"]
    subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    for word in ("same", "other"):
        tfscope("run", "logs.py", "-o", "piped.tfscope", "--", word, cwd=tmp_path)
        diff = tfscope("diff", "terminal.tfscope", "piped.tfscope", "--format", "json", cwd=tmp_path)
        assert json.loads(diff.stdout)["same_output"] == (word == "same")


def test_a_trial_runs_a_copy_with_its_modules_and_data_and_the_same_bound(run, tfscope, tmp_path):
    (tmp_path / "factor.txt").write_text("3")
    (tmp_path / "parts").mkdir()
    helper = tmp_path / "parts/model.py"
    helper.write_text("import tensorflow as tf\n\n@tf.function\ndef total(x):\n    return tf.reduce_sum(x)\n")
    source = """
        import itertools, pathlib
        import tensorflow as tf
        from parts.model import total
        factor = float((pathlib.Path(__file__).parent / "factor.txt").read_text())
        for length in itertools.count(1):
            print(factor * float(total(tf.ones([length]))))
    """
    run("run", source, "--max-calls", "7")
    files = {path: path.read_bytes() for path in (helper, tmp_path / "script.py")}
    done = tfscope("fix", "script.tfscope", "--try", "1", cwd=tmp_path)
    assert "+@tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])" in done.stdout, done.stderr
    assert "write its own files again" in done.stdout
    assert "Traces 7 → 1" in done.stdout
    assert "The output is the same" in " ".join(done.stdout.split())
    assert {path: path.read_bytes() for path in files} == files


def test_applying_keeps_line_ends_and_refuses_a_changed_line(tfscope, tmp_path):
    script = tmp_path / "script.py"
    original = b"\xef\xbb\xbf" + textwrap.dedent(RETRACING).lstrip("\n").replace("\n", "\r\n").encode()
    script.write_bytes(original)
    session = tfscope.record(script, tmp_path).session
    assert tfscope("fix", session, "--apply", "1").returncode == 0
    fixed = original.replace(b", step)))", b", tf.convert_to_tensor(step))))")
    assert script.read_bytes() == fixed
    again = tfscope("fix", session, "--apply", "1")
    assert (again.returncode, script.read_bytes()) == (125, fixed)
    assert "not what was recorded" in again.stderr


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("diagnosis/sequence_decoder", "+    for _ in tf.range(MAX_LENGTH):"),
        ("diagnosis_styles/progress_in_loop", '+        tf.print("round ", index, " of 5: ", x, sep="")'),
    ],
)
def test_a_builtin_is_replaced_by_tensorflows(case, expected, tfscope, root, tmp_path):
    script = shutil.copy(root / f"tests/cases/{case}.py", tmp_path)
    done = tfscope("fix", script, "--try", "1", *tfscope.backend_arguments("embedded"), cwd=tmp_path)
    assert expected in done.stdout.splitlines(), done.stdout + done.stderr
    assert "1 finding resolved" in " ".join(done.stdout.split())
