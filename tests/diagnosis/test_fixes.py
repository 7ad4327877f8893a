"""A fix leaves what a script prints as it was, or is refused with the reason; and a trial says when it is not so."""

import re
import shutil
import textwrap
from pathlib import Path

import pytest

INDEPENDENT = True

HERE = Path(__file__).parent
HEADING = re.compile(r"^== (\w+) (=>|!!) (.*)\n", re.MULTILINE)
_, *PARTS = HEADING.split((HERE / "edits.txt").read_text())
# By name: the script's bytes, whether it is mended, and a part of the mended script or of the refusal.
CASES = {
    name: (f"import tensorflow as tf\n{body}".encode(), sign == "=>", expected)
    for name, sign, expected, body in zip(*[iter(PARTS)] * 4)
}
for path, mended, expected in [
    ("mend/float64", True, "tf.convert_to_tensor(0.1 * i, tf.float64)"),
    ("mend/from_import", True, "from tensorflow import convert_to_tensor, cast"),
    ("mend/int_times_float", True, "tf.convert_to_tensor(i, tf.float32)"),
    ("mend/latin1", True, "résultat = scale(x, tf.convert_to_tensor(i))"),
    ("mend/local_import", True, "input_signature=[tf.TensorSpec([], tf.int32)]"),
    ("mend/shadowed_name", True, "input_signature=[tf.TensorSpec([], tf.float32), tf.TensorSpec([], tf.int32)]"),
    ("spare/list_index", False, "script.py:8 indexes `WEIGHTS` with `n`"),
    ("spare/one_over_step", True, "tf.convert_to_tensor(k, tf.float32)"),
    ("spare/range_append", False, "script.py:9 adds to the Python list `values`"),
    ("spare/range_index", False, "script.py:7 needs `i` as float32"),
]:
    CASES[path] = ((HERE.parent / f"cases/fixes/{path}.py").read_bytes(), mended, expected)

SCALING = """
    import tensorflow as tf

    @tf.function
    def scale(x, n):
        return x * n

    for n in range(8):
        print(float(scale(tf.constant(1.5), n)))
"""


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("backend", ["embedded", pytest.param("tensorflow", marks=pytest.mark.full)])
def test_each_script_is_mended_or_refused(backend, tfscope, tmp_path):
    """They are the modules of one program, so that TensorFlow starts only twice."""
    cases = {Path(name).name: case for name, case in CASES.items() if backend != "embedded" or "keras" not in name}
    for name, (source, _, _) in cases.items():
        (tmp_path / f"case_{name}.py").write_bytes(source)
    main = "".join(f"print('== {name}')\nimport case_{name}\n" for name in cases)
    before = tfscope.record(main, tmp_path, backend=backend)
    assert before.status == 0, before.stderr
    advice = {Path(finding["file"]).stem: finding["fix"] for finding in before.report()["findings"]}
    listing = tfscope("fix", before.session).stdout
    offered = re.findall(r"^\d+\. ((?:.|\n )*)\n--- case_(\w+)\.py\n.*\n((?:.+\n)*)", listing, re.MULTILINE)
    first = {name: (diff, words(title)) for title, name, diff in reversed(offered)}

    wrong = {}
    for name, (source, mended, expected) in cases.items():
        text = source.decode("latin-1")
        for old, new in re.findall(r"^-(.*)\n\+(.*)", first.get(name, [""])[0], re.MULTILINE):
            text = text.replace(old, new)
        (tmp_path / f"case_{name}.py").write_text(text, "latin-1")
        shown = text if mended else words(listing).replace(f"case_{name}.py", "script.py")
        if (name in first) != mended or expected not in shown:
            wrong[name] = advice.get(f"case_{name}")
    assert not wrong, listing

    after = tfscope.record(main, tmp_path, backend=backend)
    assert after.status == 0, after.stderr
    assert after.stdout.split("== ") == before.stdout.split("== ")
    traces = {(Path(each["file"]).stem, each["name"]): len(each["traces"]) for each in after.report()["functions"]}
    for name, (_, title) in first.items():
        if predicted := re.search(r"`(.*)`: (\d+) traces? predicted", title):
            assert traces[f"case_{name}", predicted[1]] == int(predicted[2]), name


def test_asking_for_an_edit_that_is_refused_gives_the_reason(record, tfscope):
    done = tfscope("fix", record(CASES["spare/list_index"][0].decode()).session, "--apply", "1")
    assert done.returncode == 2
    assert "script.py:8 indexes `WEIGHTS` with `n`" in words(done.stdout)


def test_tensorflows_graphs_show_the_dtype_too(record, tfscope):
    listing = tfscope("fix", record(CASES["method"][0].decode(), backend="tensorflow").session).stdout
    assert CASES["method"][2] in listing


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("mend/int_times_float", "as in `tf.convert_to_tensor(i, tf.float32)`"),
        ("mend/local_import", "Add `input_signature=[tf.TensorSpec([], tf.int32)]`"),
        ("spare/list_index", "script.py:8 indexes `WEIGHTS` with `n`"),
        ("spare/range_index", "Write `tf.cast(i, tf.float32)` there."),
        ("static_rows", "Read sizes with `tf.shape` there."),
    ],
)
def test_the_advice_is_the_edit_or_what_stands_in_its_way(name, advice, record):
    (finding,) = record(CASES[name][0].decode()).report()["findings"]
    assert advice in finding["fix"]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("cp1251", "\r\n"), ("shift_jis", "\n")]
)
def test_a_file_keeps_its_encoding_and_line_ends(encoding, line_end, tfscope, tmp_path):
    text = f"# coding: {encoding.removesuffix('-sig')}" + textwrap.dedent(SCALING).replace("print(", "print('да', ")
    script = tmp_path / "script.py"
    script.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert tfscope("fix", tfscope.record(script, tmp_path).session, "--apply", "1").returncode == 0
    fixed = text.replace("5), n)", "5), tf.convert_to_tensor(n, tf.float32))")
    assert script.read_bytes() == fixed.replace("\n", line_end).encode(encoding)


def test_a_fix_is_refused_once_the_function_has_changed(record, tfscope, tmp_path):
    session = record(SCALING).session
    script = tmp_path / "script.py"
    script.write_text(changed := script.read_text().replace("x * n", "x * [1, 2][n % 2]"))
    done = tfscope("fix", session, "--apply", "1")
    assert (done.returncode, script.read_text()) == (125, changed)
    assert "line 5 of" in done.stderr


@pytest.mark.parametrize("session", ["run.tfscope", "src/run.tfscope", "runs/run.tfscope"])
def test_in_a_copied_project_the_copy_is_tried_and_edited(session, tfscope, tmp_path):
    original, copy = tmp_path / "project", tmp_path / "copy"
    (original / "runs").mkdir(parents=True)
    (original / "src").mkdir()
    (original / "src/train.py").write_text(source := textwrap.dedent(SCALING))
    tfscope("run", "src/train.py", "-o", session, *tfscope.backend_arguments("embedded"), cwd=original)
    shutil.copytree(original, copy)
    original.rename(tmp_path / "away")
    assert tfscope("fix", copy / session, "--try", "1").returncode == 0
    (tmp_path / "away").rename(original)
    for folder in (copy, original):
        assert (original / "src/train.py").read_text() == source
        done = tfscope("fix", session, "--apply", "1", "-q", cwd=folder)
        assert done.stdout == f"The fix is written to {folder}/src/train.py\n", done.stderr
        assert "convert_to_tensor" in (folder / "src/train.py").read_text()


# What only the fixed copy does stands for a fault that no reading of the function can foresee.
ONLY_FIXED = "if scale.experimental_get_tracing_count() == 1: "


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (ONLY_FIXED + "raise KeyError('k')", "The copy fails."),
        (ONLY_FIXED + "sys.exit(3)", "The copy fails."),
        (ONLY_FIXED + "print('more')", 'line 9 was nothing, and is now "more"'),
        ("print(time.time(), scale.experimental_get_tracing_count())", "The copy prints other results: line 9"),
        pytest.param(ONLY_FIXED + "time.sleep(4)", "The copy is slower", marks=pytest.mark.full),
    ],
)
def test_a_trial_that_goes_wrong_says_so(ending, reason, record, tfscope):
    done = tfscope("fix", record(f"{SCALING}    import sys, time\n    {ending}\n").session, "--try", "1")
    assert (done.returncode, reason in words(done.stdout)) == (1, True), done.stdout + done.stderr
    assert "resolved" not in done.stdout.lower() and "--apply" not in done.stdout


@pytest.mark.parametrize("ending", ["print('at', time.time())", "print(random.random(), 7)"])
def test_a_trial_says_what_it_could_not_compare(ending, record, tfscope):
    done = tfscope("fix", record(f"{SCALING}    import random, time\n    {ending}\n").session, "--try", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 line of output could not be compared in full, first line 9" in words(done.stdout)
    assert "1 finding resolved" in words(done.stdout) and "--apply 1" in done.stdout
