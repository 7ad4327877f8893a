"""A job of two workers on loopback, recorded as one session and as two that are then joined."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import pytest

INDEPENDENT = True
WORKER = Path(__file__).parent / "fixtures/worker.py"
LAUNCHER = WORKER.with_name("two_workers.py")
SLEEPING_LINE = 29
configurations = runpy.run_path(str(LAUNCHER))["configurations"]


def assert_names_the_straggler(report):
    (finding,) = [each for each in report["findings"] if each["severity"] != "note"]
    assert (finding["kind"], finding["line"]) == ("slow_worker", SLEEPING_LINE)
    assert finding["message"].startswith("worker 1 ") and "in Python" in finding["message"]
    totals = report["breakdown"]["totals_us"]
    assert totals["collective_wait"] > 2e6 > totals["graph"]
    (step,) = [each for each in report["functions"] if each["name"] == "step"]
    assert (step["calls"], len({trace["process"] for trace in step["traces"]})) == (60, 2)


@pytest.mark.full
def test_workers_that_one_script_starts(record):
    assert_names_the_straggler(record(LAUNCHER, "--", "3", backend="tensorflow").report())


@pytest.mark.full
def test_even_workers_are_no_problem(record):
    report = record(LAUNCHER, "--", "0", backend="tensorflow").report()
    assert (report["exit"]["status"], [each for each in report["findings"] if each["severity"] != "note"]) == (0, [])


def test_each_host_records_its_own_file_and_merge_joins_them(tfscope, tmp_path):
    command = [tfscope.executable, "run", WORKER, "-q", "-o", "job-{rank}.tfscope"]
    command += [*tfscope.backend_arguments("tensorflow"), "--", "3"]
    hosts = [
        subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TF_CONFIG": each}) for each in configurations()
    ]
    assert [host.wait(200) for host in hosts] == [0, 0]

    def report(name):
        return json.loads(tfscope("report", name, "--format", "json", cwd=tmp_path).stdout)

    assert [each["what"] for each in report("job-0.tfscope")["not_seen"]] == ["op_times"], "the profiler stays off"
    merged = tfscope("merge", "job-0.tfscope", "job-1.tfscope", "-o", "job.tfscope", cwd=tmp_path)
    assert merged.returncode == 0 and "by 30 steps with a collective, to within" in " ".join(merged.stderr.split())
    assert_names_the_straggler(report("job.tfscope"))


SOURCE = "import tensorflow as tf\nf = tf.function(lambda x, k: x * k)\nfor k in range(14):\n    f(tf.ones(2), k)\n"


def test_merge_keeps_everything_and_refuses_what_it_cannot_join(record, tfscope, tmp_path):
    for name in "abc":
        record(SOURCE).session.rename(tmp_path / name)
    assert "time of day" in " ".join(tfscope("merge", "a", "b", "-o", "ab", cwd=tmp_path).stderr.split())
    assert tfscope("merge", "ab", "c", "-o", "abc", cwd=tmp_path).returncode == 0
    report = json.loads(tfscope("report", "abc", "--format", "json", cwd=tmp_path).stdout)
    (function,) = report["functions"]
    assert (function["calls"], len(function["traces"]), len(report["processes"]), len(report["findings"])) == (
        42,
        42,
        3,
        1,
    )
    assert {trace["call_site"]["line"] for trace in function["traces"]} == {4}
    for arguments in (["a", "-o", "x"], ["a", "a", "-o", "x"], ["a", "ab", "-o", "x"], ["a", "b", "-o", "a"]):
        assert tfscope("merge", *arguments, cwd=tmp_path).returncode == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "ab", "abc", "b", "c", "script.py"]


CHIEF_FIRST = {"cluster": {"chief": ["a:1"], "worker": ["b:1", "c:1"]}, "task": {"type": "worker", "index": 1}}


@pytest.mark.parametrize(
    ("variables", "rank"), [({"TF_CONFIG": json.dumps(CHIEF_FIRST)}, 2), ({"SLURM_PROCID": "7"}, 7), ({}, None)]
)
def test_the_pattern_of_a_sessions_name(tfscope, tmp_path, variables, rank):
    (tmp_path / "script.py").write_text("")
    arguments = ["run", "script.py", "-o", "{host}-{rank}.tfscope", *tfscope.backend_arguments("embedded")]
    done = tfscope(*arguments, cwd=tmp_path, env={**os.environ, **variables})
    names = [path.name for path in tmp_path.glob("*.tfscope")]
    assert (done.returncode, names) == ((2, []) if rank is None else (0, [f"{os.uname().nodename}-{rank}.tfscope"]))


def test_a_child_that_fails_is_named_and_one_that_is_terminated_is_not(record):
    report = record("""
        import subprocess, sys
        for ending in ("os.abort()", "os._exit(3)", "os.kill(os.getpid(), 15)", "pass"):
            subprocess.run([sys.executable, "-c", "import os, tensorflow as tf; tf.function(abs)(1.0); " + ending])
    """).report()
    endings = [each.rpartition(") ")[2] for each in report["notices"] if each.startswith("The child process")]
    assert endings == ["was ended by signal 6 (Aborted).", "exited with status 3."]
