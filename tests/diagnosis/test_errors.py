"""Each program of broken_rules.txt breaks its rule and no other, and its finding tells that rule's story or none."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent
HEAD = """\
import math
import numpy as np
import tensorflow as tf
from fitting import fit
x = tf.ones([3])
open_rows = tf.function(input_signature=[tf.TensorSpec([None])])
"""
# Among installed packages, so that it is no part of the user's code.
FITTING = """\
import numpy as np
import tensorflow as tf

def fit(layer=None, loss="mse", **options):
    model = tf.keras.Sequential([tf.keras.layers.Dense(1), *filter(None, [layer])])
    model.compile("sgd", loss)
    model.fit(np.ones((4, 3), "float32"), np.ones((4, 1), "float32"), verbose=0, **options)
"""
NO_STORY = "tfscope has no explanation of its own"
HAS = {
    "embedded": {"core", "match"},
    "2.14": {"core", "tensorflow", "keras"},
    "2.19.1": {"core", "match", "tensorflow", "keras", "keras 3", "2.19.1"},
    "2.21": {"core", "tensorflow", "keras", "keras 3"},
}
# The statements that break these are found by the analysis, among what was observed.
PLACED_BY_OBSERVATION = {
    "tensor_escaped",
    "inner_tensor_escaped",
    "argument_changed",
    "unreturnable",
    "variable_created_late",
    "variable_from_graph_tensor",
}


class Case(NamedTuple):
    rule: str
    title: str
    needs: str
    source: str

    def line_marked(self, mark):
        return next((n for n, line in enumerate(self.source.splitlines(), 1) if line.endswith(f"# {mark}")), None)


def read_cases():
    for part in (HERE / "broken_rules.txt").read_text().split("\n== ")[1:]:
        rule, title, needs, body = re.fullmatch(r"(\w+): (.*?)(?: \[(.*)\])?\n((?s:.*))", part).groups()
        yield Case("" if rule == "none" else rule, f"{rule}: {title}", needs or "core", HEAD + body)


CASES = list(read_cases())


def write_fitting(folder):
    (folder / "site-packages").mkdir()
    (folder / "site-packages/fitting.py").write_text(FITTING)
    return {"PYTHONPATH": str(folder / "site-packages")}


@pytest.fixture(
    scope="module",
    params=["embedded", "2.19.1", *(pytest.param(version, marks=pytest.mark.full) for version in ("2.14", "2.21"))],
)
def described(request, tfscope, tmp_path_factory):
    """For each case that this backend runs, the `error` that the worker reports."""
    folder = tmp_path_factory.mktemp("failures")
    cases = {str(folder / f"case_{n}.py"): case for n, case in enumerate(CASES) if case.needs in HAS[request.param]}
    for path, case in cases.items():
        Path(path).write_text(case.source)
    arguments = []
    if request.param != "embedded":
        arguments = ["--backend", "tensorflow", "--python", tfscope.tensorflow_python(request.param)]
    environment = {**os.environ, **write_fitting(folder)}
    run = tfscope.record(HERE / "describe_failures.py", folder, *arguments, "--", *cases, env=environment, timeout=900)
    assert run.status == 0, run.stderr
    assert [notice for notice in run.report()["notices"] if "fault" in notice] == []
    errors = dict(json.loads(text) for text in re.findall(r"^DESCRIBED (.*)", run.stdout, re.MULTILINE))
    return [(case, errors.get(path, {"rule": "no exception"})) for path, case in cases.items()]


def test_the_backend_names_the_rule(described):
    wrong = [f"{case.title}: got {error['rule']!r}" for case, error in described if error["rule"] != case.rule]
    assert not wrong, "\n".join(wrong)


def test_the_backend_finds_the_lines(described):
    wrong = []
    for case, error in described:
        if case.rule not in PLACED_BY_OBSERVATION:
            found = error["culprit"] or (error["node_places"] or error["frames"])[-1]
            if (found[1], error["line"]) != (case.line_marked("here"), case.line_marked("raised") or found[1]):
                wrong.append(f"{case.title}: got {found[1]}, raised at {error['line']}")
    assert not wrong, "\n".join(wrong)


def test_every_rule_has_a_case(root):
    table = (root / "engine/analysis/findings/tracing_rules.cpp").read_text()
    assert set(re.findall(r'\{"(\w+)",\s+Culprit::', table)) == {case.rule for case in CASES} - {""}


def end_to_end():
    for case in CASES:
        if case.needs in HAS["embedded"]:
            yield pytest.param(case, "embedded", id=f"{case.title}-embedded")
        marks = [] if case.title == "tensor_as_array: in a loss" else [pytest.mark.full]
        if case.needs != "core" or case.rule in PLACED_BY_OBSERVATION:
            yield pytest.param(case, "tensorflow", id=f"{case.title}-tensorflow", marks=marks)


@pytest.mark.parametrize(("case", "backend"), list(end_to_end()))
def test_the_finding(case, backend, record, tmp_path):
    report = record(case.source, backend=backend, env={**os.environ, **write_fitting(tmp_path)}).report()
    errors = [finding for finding in report["findings"] if finding["severity"] != "note"]
    expected = [("error", case.line_marked("here"))]
    if "a gradient that is None" in case.title or case.line_marked("cut"):
        expected.append(("no_gradient", case.line_marked("cut") or case.line_marked("here")))
    assert [(each["kind"], each["line"]) for each in errors] == expected
    assert report["exit"]["error"]["type"] in errors[0]["message"]
    assert (NO_STORY in errors[0]["fix"]) == (not case.rule)


def test_an_error_that_no_function_had_a_part_in_is_no_finding(record):
    report = record("import tensorflow as tf\ntf.function(tf.abs)(1.0)\nraise TypeError('out of scope')").report()
    assert (report["exit"]["error"]["type"], report["findings"]) == ("TypeError", [])


FIELD = sorted((HERE.parent / "cases/field/errors").glob("*.json"))


def field_cases():
    for path in FIELD:
        if json.loads(path.read_text())["needs"] == "core":
            yield pytest.param(path, "embedded", id=f"{path.stem}-embedded")
        marks = [] if path.stem == "valve_control" else [pytest.mark.full]
        yield pytest.param(path, "tensorflow", id=f"{path.stem}-tensorflow", marks=marks)


@pytest.mark.parametrize(("path", "backend"), list(field_cases()))
def test_a_field_case(path, backend, record):
    truth = json.loads(path.read_text())
    report = record(path.with_suffix(".py"), backend=backend).report()
    (finding,) = report["findings"]
    words = f"{finding['message']} {finding['fix']}"
    assert finding["kind"] == "error"
    assert finding["line"] in truth.get("lines", [report["exit"]["error"]["line"]])
    assert (NO_STORY in words) == ("never" in truth)
    assert [word for word in truth.get("never", []) if word in words] == []
    assert [word for word in truth.get("mentions", []) if word not in words] == []
    if (fixed := path.with_suffix(".fixed.py")).exists():
        after = record(fixed, backend=backend).report()
        assert (after["exit"]["status"], after["findings"]) == (0, [])


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_giving_up_to_no_harm_is_a_note_and_only_of_the_users_own_statement(backend, record, tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/scaling.py").write_text("def scale(x):\n for n in ():\n  pass\n else:\n  return x * 2")
    source = """
        import tensorflow as tf
        from scaling import scale

        @tf.function
        def search(x, names):
            for name in names:
                pass
            else:
                return x + 1

        half, twice = (lambda x: x / 2), (lambda x: x * 2)
        for rows in (1, 2):
            search(tf.ones([rows]), ())
        tf.function(lambda x: half(twice(scale(x))))(tf.ones([2]))
    """
    run = record(source, backend=backend, env={**os.environ, "PYTHONPATH": str(tmp_path / "site-packages")})
    assert run.status == 0 and "scale" in run.stderr, run.stderr
    (finding,) = run.report()["findings"]
    assert (finding["kind"], finding["severity"], finding["line"]) == ("slow_fallback", "note", 6)
    assert "`search`, because this loop has an `else`" in finding["message"]


def test_an_error_in_a_format_1_session_has_no_story(tfscope, tmp_path):
    session = shutil.copy(HERE.parent / "fixtures/sessions/format-1.tfscope", tmp_path)
    file, line = "/tmp/example/train.py", 14
    message = "in user code:\n\n    File x\n\n    ValueError: no branch is out of scope"
    error = {"type": "ValueError", "message": message, "file": file, "line": line, "frames": [[file, line, "<module>"]]}
    with closing(sqlite3.connect(session)) as connection, connection:
        connection.execute("UPDATE run SET status = 1, error = ?", [json.dumps(error)])
    finding = json.loads(tfscope("report", session, "--format", "json").stdout)["findings"][0]
    assert (finding["kind"], finding["line"]) == ("error", line)
    assert finding["message"] == "The script failed with ValueError: no branch is out of scope"
    assert NO_STORY in finding["fix"]


def test_a_marked_exception_can_still_be_pickled(record):
    run = record("""
        import pickle
        import tensorflow as tf
        try:
            tf.function(lambda x: x.numpy(), autograph=False)(tf.ones([2]))
        except AttributeError as error:
            print(type(pickle.loads(pickle.dumps(error))).__name__)
    """)
    assert run.stdout == "AttributeError\n"
