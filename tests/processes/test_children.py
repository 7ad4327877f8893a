"""Child processes are recorded into their parent's session, and otherwise left alone."""

import json
import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

INDEPENDENT = True
BACKENDS = ["embedded", pytest.param("tensorflow", marks=pytest.mark.full)]
WORK = """\
import concurrent.futures, multiprocessing, os, shlex, subprocess, sys, time

def work(rounds):
    import tensorflow as tf

    @tf.function
    def scale(x, gain):
        return x * gain

    return sum(float(scale(tf.ones(()), float(gain))) for gain in range(rounds))

def in_process(method, target=work):
    children = [multiprocessing.get_context(method).Process(target=target, args=(15,)) for _ in range(2)]
    [child.start() for child in children]
    [child.join() for child in children]

AGAIN = [sys.executable, __file__, "child"]
if __name__ == "__main__" and sys.argv[1:] == ["child"]:
    work(15)
elif __name__ == "__main__":
"""
STARTS = {
    "fork": "in_process('fork')",
    "fork after the import": "import tensorflow; in_process('fork')",
    "spawn": "in_process('spawn')",
    "forkserver": "in_process('forkserver')",
    "futures": "[concurrent.futures.ProcessPoolExecutor(1).submit(work, 15).result() for _ in range(2)]",
    "subprocess": "subprocess.run(AGAIN); subprocess.run(AGAIN, env={**os.environ, 'PYTHONPATH': '/nowhere'})",
    "shell": "os.system(shlex.join(AGAIN)); os.environ['PYTHONPATH'] = '/nowhere'; os.system(shlex.join(AGAIN))",
}


def script(body):
    return WORK + textwrap.indent(textwrap.dedent(body), "    ") + "\n"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("start", STARTS)
def test_the_same_fault_in_two_children_is_one_finding(record, start, backend):
    recorded = record(script(STARTS[start]), backend=backend)
    report = recorded.report()
    assert (recorded.status, report["not_seen"], report["dropped_events"]) == (0, [], 0), recorded.stderr
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [("retracing", 10)]
    assert "2 have this fault" in report["findings"][0]["message"]
    (scale,) = report["functions"]
    assert sorted(trace["process"] for trace in scale["traces"]) == [2] * 15 + [3] * 15
    assert [trace["cause"] for trace in scale["traces"]].count("first_call") == 2
    assert (scale["calls"], [each["parent"] for each in report["processes"]]) == (30, [None, 1, 1])
    if start in ("fork", "spawn", "subprocess"):
        assert [each["status"] for each in report["processes"]] == [0, 0, 0]


def test_one_trace_in_each_of_many_children_is_no_retracing(record):
    body = """
        for _ in range(13):
            child = multiprocessing.Process(target=work, args=(1,))
            child.start(), child.join()
    """
    checked = record(script(body), "--max-traces", "1", "--fail-on", "retracing", command="check")
    assert (checked.status, len(checked.report()["processes"])) == (0, 14), checked.stdout


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_a_child_that_is_killed_loses_no_call(record, ending, backend):
    body = f"""
        import signal
        if not (pid := os.fork()):
            import tensorflow as tf
            double, x = tf.function(lambda x: x * 2), tf.ones(600)
            for _ in range(3000):
                double(x)
            os.kill(os.getpid(), signal.{ending})
        os.waitpid(pid, 0)
    """
    report = record(script(body), backend=backend).report()
    assert (report["functions"][0]["calls"], report["processes"][1]["status"]) == (3000, 128 + getattr(signal, ending))


def test_a_child_without_tensorflow_behaves_as_without_us(record, tmp_path):
    (tmp_path / "custom").mkdir()
    (tmp_path / "custom/sitecustomize.py").write_text("print('customised')\n")
    child = (
        "import os, sys; print(sys.path[1:], os.environ.get('PYTHONPATH'), [k for k in os.environ if '_CHILD' in k], "
        "getattr(sys.modules.get('sitecustomize'), '__file__', None), 'tfscope_worker' in sys.modules)"
    )
    source = f"""
        import os, subprocess, sys
        print(os.environ.get("PYTHONPATH"), flush=True)
        for env in (None, {{**os.environ, "PYTHONPATH": "custom"}}):
            subprocess.run([sys.executable, "-c", {child!r}], env=env)
        if not os.fork():
            os._exit(0)
        os.wait()
    """
    recorded = record(source)
    plain = subprocess.run(["/usr/bin/python3", "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (recorded.stdout, recorded.stderr, "customised" in plain.stdout) == (plain.stdout, "", True)
    assert len(recorded.report()["processes"]) == 1


def test_a_grandchild_is_recorded_through_a_child_that_is_not(record):
    body = "subprocess.run([sys.executable, '-c', f'import subprocess; subprocess.run({AGAIN}, env=dict(A=str()))'])"
    assert record(script(body)).function("scale")["calls"] == 15


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_without_children_it_says_what_it_missed(record, start):
    checked = record(script(STARTS[start]), "--no-children", command="check")
    report = checked.report()
    assert (checked.status, len(report["processes"])) == (125, 1)
    assert [gap["what"] for gap in report["not_seen"]] == ["child_processes"]


BUSY_CHILD = """
    if not os.fork():
        import tensorflow as tf
        os.close(1), os.close(2)
        double, x = tf.function(lambda x: x * 2), tf.ones(2)
        double(x)
        open("begun", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.01)
        for _ in range(50_000):  # Far more than its ring holds.
            double(x)
        open("done", "w").close()
        os._exit(0)
    while not os.path.exists("begun"):
        time.sleep(0.01)
"""


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert path.exists()


def test_a_child_that_outlives_the_script_goes_on(record, tmp_path):
    report = record(script(BUSY_CHILD)).report()
    (tmp_path / "go").touch()
    wait_for(tmp_path / "done")
    assert [gap["what"] for gap in report["not_seen"]] == ["child_processes"]


def test_a_child_survives_a_kill_of_the_recorder(tfscope, tmp_path):
    (tmp_path / "script.py").write_text(script(BUSY_CHILD + "    time.sleep(60)"))
    command = [tfscope.executable, "run", "script.py", "-q", *tfscope.backend_arguments("embedded")]
    recorder = subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    wait_for(tmp_path / "begun")

    def calls():
        done = tfscope("report", tmp_path / "script.tfscope", "--format", "json")
        return [each["calls"] for each in json.loads(done.stdout)["functions"]] if done.returncode == 0 else []

    while calls() != [1] and recorder.poll() is None:
        time.sleep(0.05)
    recorder.kill(), recorder.wait()
    (tmp_path / "go").touch()
    wait_for(tmp_path / "done")
    assert calls() == [1]


@pytest.mark.parametrize(("target", "found"), [("work", [("unsafe_fork", 14)]), ("abs", [])])
def test_a_fork_after_tensorflow_has_started(record, target, found):
    report = record(script(f"work(1); in_process('fork', {target})")).report()
    assert [(each["kind"], each["line"]) for each in report["findings"] if each["kind"] != "retracing"] == found


CASES = Path(__file__).parent.parent / "cases/field/processes"


@pytest.mark.parametrize("name", ["orchard_workers", pytest.param("bond_desks", marks=pytest.mark.full)])
def test_a_case_from_the_field(record, name):
    truth = json.loads((CASES / f"{name}.json").read_text())
    (finding,) = record(CASES / f"{name}.py", backend="tensorflow").report()["findings"]
    assert finding["kind"] == truth["finding"] and finding["line"] in truth["lines"]
    assert all(word in finding["message"] + finding["fix"] for word in truth["mentions"])


@pytest.mark.full
def test_a_child_that_cannot_be_reached_is_not_passed_over(record):
    source = "import subprocess, sys\nsubprocess.run([sys.executable, '-I', '-c', 'import tensorflow'])\n"
    assert [gap["what"] for gap in record(source, backend="tensorflow").report()["not_seen"]] == ["child_processes"]
