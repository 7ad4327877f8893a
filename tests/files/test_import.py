"""Profiles that TensorFlow took by itself, as sessions."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

PROGRAM = Path(__file__).parent / "programs/take_profiles.py"


@pytest.fixture(
    scope="module",
    params=["2.19.1", pytest.param("2.14", marks=pytest.mark.full), pytest.param("2.21", marks=pytest.mark.full)],
)
def logs(request, tfscope, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"tensorflow-{request.param}-")
    subprocess.run([tfscope.tensorflow_python(request.param), PROGRAM], cwd=folder, check=True, capture_output=True)
    return folder / "logs"


@pytest.fixture
def imported(tfscope, tmp_path):
    def run(profile):
        done = tfscope("import", profile, "-o", tmp_path / "p.tfscope")
        assert done.returncode == 0, done.stderr
        return json.loads(tfscope("report", tmp_path / "p.tfscope", "--format", "json").stdout)

    return run


def op_counts(session):
    query = """SELECT coalesce(f.name, ''), n.type, sum(count) FROM op_total JOIN op_name n ON n.id = op_total.name
        LEFT JOIN trace t ON t.id = n.trace LEFT JOIN object o ON o.id = t.object
        LEFT JOIN function f ON f.id = o.function GROUP BY 1, 2"""
    with closing(sqlite3.connect(session)) as connection:
        return {(function, kind): count for function, kind, count in connection.execute(query)}


def test_calls_traces_and_ops(imported, logs, root, tmp_path):
    report = imported(next((logs / "whole").rglob("*.xplane.pb")))
    jsonschema.validate(report, json.loads((root / "docs/report.schema.json").read_text()))
    functions = {each["name"]: (each["calls"], len(each["traces"])) for each in report["functions"]}
    assert functions == {"train_step": (4, 0), "energy": (4, 1), "scale": (15, 15)}
    ops = op_counts(tmp_path / "p.tfscope")
    assert ops["scale", "Cos"] == 15
    assert ops["train_step", "AssignSubVariableOp"] == ops["", "Sqrt"] == ops["tf.data functions", "Fill"] == 4
    assert any(function == "energy" for function, _ in ops)
    (pipeline,) = report["pipelines"]
    assert [stage["name"] for stage in pipeline["stages"]] == ["range", "map", "prefetch"]
    assert pipeline["stages"][1]["self_us"] > 0


def test_it_claims_nothing_that_a_profile_cannot_show(tfscope, imported, logs, tmp_path):
    report = imported(logs / "whole")
    assert "profile" in [gap["what"] for gap in report["not_seen"]]
    (scale,) = [each for each in report["functions"] if each["name"] == "scale"]
    assert {trace["cause"] for trace in scale["traces"][1:]} == {"unknown"}
    assert [(each["kind"], each["function"]) for each in report["findings"]] == [("retracing", "scale")]
    assert tfscope("check", tmp_path / "p.tfscope", "--fail-on", "stale_capture").returncode == 125
    assert "holds no graphs" in tfscope("graph", tmp_path / "p.tfscope").stderr


def test_every_report_reads_it(tfscope, imported, logs, tmp_path):
    imported(logs / "whole")
    for format in ("text", "html", "csv", "perfetto"):
        done = tfscope("report", tmp_path / "p.tfscope", "--format", format)
        assert done.returncode == 0 and "train_step" in done.stdout, done.stderr
    assert [event.get("name") for event in json.loads(done.stdout)["traceEvents"]].count("train") == 4
    assert tfscope("fix", tmp_path / "p.tfscope").returncode == 0


def test_the_latest_capture_keeps_the_ops_of_a_call_that_it_cut(imported, logs, tmp_path):
    report = imported(logs)
    assert any("latest of 2 captures" in notice and "whole" in notice for notice in report["notices"])
    assert op_counts(tmp_path / "p.tfscope")["<ops of no recorded call>", "Mul"] == 1


@pytest.mark.parametrize("name", ["serial", "parallel"])
def test_a_function_counts_for_its_stage_when_the_profile_begins_in_a_pass(imported, logs, name):
    pipelines = imported(logs.parent / "input" / name)["pipelines"]
    assert max(pipelines[0]["stages"], key=lambda stage: stage["self_us"])["name"] == "map"


def test_each_host_is_a_process(imported, logs, tmp_path):
    (tmp_path / "job").mkdir()
    for host in ("node1", "node2"):
        shutil.copy(next((logs / "whole").rglob("*.xplane.pb")), tmp_path / f"job/{host}.xplane.pb")
    assert [process["host"] for process in imported(tmp_path / "job")["processes"]] == ["node1", "node2"]
    assert op_counts(tmp_path / "p.tfscope")["scale", "Cos"] == 30


def test_other_commands_name_it(tfscope, logs, tmp_path):
    profile = next(logs.rglob("*.xplane.pb"))
    shutil.copy(profile, tmp_path / "renamed.pb")
    for command, path in [("run", logs), ("check", profile), ("graph", profile), ("graph", tmp_path / "renamed.pb")]:
        assert "`tfscope import`" in tfscope(command, path, cwd=tmp_path).stderr


def test_a_bad_profile_leaves_the_session_as_it_was(tfscope, imported, logs, tmp_path):
    imported(logs / "whole")
    before = (tmp_path / "p.tfscope").read_bytes()
    (tmp_path / "cut.xplane.pb").write_bytes(next((logs / "whole").rglob("*.xplane.pb")).read_bytes()[:5000])
    (tmp_path / "empty.xplane.pb").touch()
    with open(tmp_path / "huge.xplane.pb", "wb") as huge:
        huge.truncate(3 << 30)
    (tmp_path / "bare").mkdir()
    causes = {"cut.xplane.pb": "cut off", "empty.xplane.pb": "no events", "huge.xplane.pb": "larger than 2 GB"}
    for name, cause in {**causes, "bare": "profile_batch", "absent": "Check the path"}.items():
        done = tfscope("import", name, "-o", "p.tfscope", cwd=tmp_path)
        assert done.returncode == 125 and cause in done.stderr
    assert (tmp_path / "p.tfscope").read_bytes() == before
