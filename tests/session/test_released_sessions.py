"""Each released format has a session in tests/fixtures/sessions, which every later release must read whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

SESSIONS = sorted((Path(__file__).parents[1] / "fixtures/sessions").glob("format-*.tfscope"))


@pytest.fixture(params=SESSIONS, ids=lambda path: path.stem)
def session(request, tmp_path):
    copy = Path(shutil.copy(request.param, tmp_path))
    yield copy
    assert copy.read_bytes() == request.param.read_bytes()


def format_of(path):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_every_format_has_a_fixture(record):
    assert [format_of(path) for path in SESSIONS] == list(range(1, format_of(record("pass").session) + 1))


def opened_up(schema):
    """Later releases may add fields and values. Each field that the schema lists must stay, with its type."""
    if isinstance(schema, list):
        return [opened_up(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: opened_up(value)
        for key, value in schema.items()
        if key != "enum" and (key, value) != ("additionalProperties", False)
    }


@pytest.mark.parametrize("schema", sorted(SESSIONS[0].parent.glob("report-*.schema.json")), ids=lambda path: path.stem)
def test_the_json_fields_of_each_release_are_still_given(tfscope, session, record, root, schema):
    promised = opened_up(json.loads(schema.read_text()))
    jsonschema.validate(json.loads(tfscope("report", session, "--format", "json").stdout), promised)
    for script in ("samples/03_retrace_by_value.py", "samples/10_training_step.py"):
        report = record(root / script).report()
        jsonschema.validate(report, promised)
    del report["functions"][0]["traces"][0]["cause"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, promised)


def test_its_functions_findings_and_comparison_are_read(tfscope, session):
    report = json.loads(tfscope("report", session, "--format", "json").stdout)
    assert (report["complete"], report["exit"]["status"], report["backend"]["name"]) == (True, 0, "embedded")
    (function,) = report["functions"]
    assert (function["name"], function["line"], function["calls"]) == ("train_step", 7, 26)
    assert [trace["cause"] for trace in function["traces"]] == ["first_call", *["python_value"] * 5]
    assert function["traces"][5]["changes"] == [{"argument": "step", "cause": "python_value", "from": "4", "to": "5"}]
    assert function["comparison"]["verdict"] == "eager"
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [("stale_capture", 9), ("retracing", 14)]


def test_its_source_graphs_timings_and_output_are_read(tfscope, session):
    assert "weights.assign_sub(rate * x)" in tfscope("report", session, "--format", "html").stdout
    assert "StatelessIf" not in (graph := tfscope("graph", session, "--trace", "6", "--format", "pbtxt").stdout)
    assert 'op: "If"' in graph and "AssignSubVariableOp" in graph
    assert "AssignSubVariableOp" in tfscope("report", session, "--format", "csv").stdout
    with closing(sqlite3.connect(f"file:{session}?immutable=1", uri=True)) as connection:
        assert (b"loss -2.2\n",) in connection.execute("SELECT bytes FROM console").fetchall()


def test_its_fixes_are_offered(tfscope, session):
    offered = tfscope("fix", session).stdout
    assert "train_step(" in offered and "input_signature=[" in offered


def test_it_has_one_process(tfscope, session):
    report = json.loads(tfscope("report", session, "--format", "json").stdout)
    assert [(each["id"], each["parent"], each["status"]) for each in report["processes"]] == [(1, None, 0)]
    assert {trace["process"] for trace in report["functions"][0]["traces"]} == {1}


def test_the_manuals_query_works_on_it_and_on_a_new_session(session, record, root):
    query = (root / "docs/contributors/session.md").read_text().split('sqlite3 train.tfscope "')[1].split('"')[0]
    with closing(sqlite3.connect(f"file:{session}?immutable=1", uri=True)) as connection:
        assert connection.execute(query).fetchall() == [("train_step", 6)]
    assert record(root / "tests/cases/diagnosis/warmup_regression.py").rows(query) == [("train_step", 24)]
