"""`check` and `fix` on a module, and `check --format sarif`."""

import json

import pytest

RETRACES = """\
import tensorflow as tf

@tf.function
def scale(x, batch):
    return x * batch["rate"]

for rate in range(30):
    scale(tf.constant(1), {"rate": rate})
print("done")
"""


@pytest.fixture
def run(tfscope, tmp_path):
    return lambda *words, cwd=tmp_path: tfscope(*words, *tfscope.backend_arguments("embedded"), cwd=cwd)


def test_a_module_is_checked_and_fixed(run, tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/train.py").write_text(RETRACES.replace('batch["rate"]', "batch").replace('{"rate": rate}', "rate"))
    done = run("check", "-m", "lab.train")
    assert done.returncode == 1 and "lab/train.py:8: slow" in done.stdout
    assert run("fix", "-m", "lab.train", "--try", "1").returncode == 0
    assert run("fix", "-m", "lab.train", "--apply", "1").returncode == 0
    assert run("check", "-m", "lab.train").returncode == 0


@pytest.mark.parametrize("words", [["check"], ["fix"], ["check", "a.py", "-m", "lab"]])
def test_one_thing_to_run_is_needed(run, words):
    done = run(*words)
    assert done.returncode == 2 and "one module with -m" in done.stderr


def test_sarif_places_a_finding_from_the_top_of_the_checkout(run, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "my jobs").mkdir()
    (tmp_path / "my jobs/train.py").write_text(RETRACES)
    done = run("check", "train.py", "--format", "sarif", cwd=tmp_path / "my jobs")
    assert done.returncode == 1 and "done\n" in done.stderr
    log = json.loads(done.stdout)
    ((result,),) = [each["results"] for each in log["runs"]]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "retracing", "error")
    assert log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "retracing"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20jobs/train.py", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 8},
    }
    assert r"batch\['rate'\]" in result["message"]["text"]


def test_sarif_tells_a_finding_that_does_not_fail_the_gate(run, tmp_path):
    (tmp_path / "train.py").write_text(RETRACES)
    done = run("check", "train.py", "--format", "sarif", "--fail-on", "error")
    assert (done.returncode, json.loads(done.stdout)["runs"][0]["results"][0]["level"]) == (0, "warning")


def test_sarif_says_when_nothing_could_be_checked(run, tmp_path):
    (tmp_path / "train.py").write_text("print(1)\n")
    done = run("check", "train.py", "--format", "sarif")
    (invocation,) = json.loads(done.stdout)["runs"][0]["invocations"]
    assert (done.returncode, invocation["executionSuccessful"]) == (125, False)
    assert "no tf.function was traced" in invocation["toolExecutionNotifications"][0]["message"]["text"]
