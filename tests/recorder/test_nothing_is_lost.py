"""Kills, full disks, rivals and floods: the session survives, and says what it lacks."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

INDEPENDENT = True
BUSY = """\
import os, time
import tensorflow as tf

step = tf.function(lambda x, n: x + n)
with open("worker.tmp", "w") as file:
    file.write(str(os.getpid()))
os.rename("worker.tmp", "worker.pid")
for index in range(10**9):
    step(tf.ones([]), index // 200)
    if index % 20 == 0:
        print(index, flush=True)
        time.sleep(0.001)
"""


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@contextmanager
def busy_run(tfscope, folder, *arguments, **options):
    """A run in progress: gives the recorder's process, the worker's pid and the session."""
    (folder / "busy.py").write_text(BUSY)
    command = [tfscope.executable, "run", "busy.py", "-q", *tfscope.backend_arguments("embedded"), *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, **options) as recorder:
        try:
            wait_until(lambda: (folder / "worker.pid").exists() and (folder / "busy.tfscope").exists(), "the start")
            yield recorder, int((folder / "worker.pid").read_text()), folder / "busy.tfscope"
        finally:
            recorder.kill()


def report_of(tfscope, session):
    done = tfscope("report", session, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def seconds_missing(session, moment_ns):
    """Checks the file's integrity, and says how long before `moment_ns` its record ends."""
    with closing(sqlite3.connect(session)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        (end_ns,) = connection.execute("SELECT origin_ns + duration_ns FROM run").fetchone()
    return (moment_ns - end_ns) / 1e9


def kill_at_random(tfscope, folder, seed):
    chance = random.Random(seed)
    victim = ("worker", "recorder", "group", "window")[seed % 4]
    delay = chance.uniform(0, 2.5)
    if victim == "window":
        # The window drives a recorder through a pipe, so its death is that pipe closing.
        options = {"stdin": subprocess.PIPE}
    else:
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True}
    with busy_run(tfscope, folder, *["--control"] * (victim == "window"), **options) as (recorder, worker, session):
        time.sleep(delay)
        moment = time.monotonic_ns()
        if victim == "window":
            recorder.stdin.close()
        else:
            os.kill({"worker": worker, "recorder": recorder.pid, "group": -recorder.pid}[victim], signal.SIGKILL)
        recorder.wait(60)
        wait_until(lambda: not is_alive(worker), "the worker to end")
    time.sleep(0.2)  # A checkpoint that was under way is being finished.
    alone = shutil.copy(session, folder / "alone.tfscope")
    for path, allowance in ((alone, 2), (session, 1)):
        assert report_of(tfscope, path)["complete"] is False
        assert seconds_missing(path, moment) < allowance


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(4, 200))])
def test_a_kill_at_a_random_moment(tfscope, tmp_path, seed):
    kill_at_random(tfscope, tmp_path, seed)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_group_stops_the_run(tfscope, tmp_path, number):
    with busy_run(tfscope, tmp_path, start_new_session=True, stderr=subprocess.DEVNULL) as (recorder, worker, session):
        os.killpg(recorder.pid, number)
        assert recorder.wait(60) == 128 + number
        assert not is_alive(worker)
    assert report_of(tfscope, session)["complete"] is False
    assert "stopped" in tfscope("report", session).stdout
    assert not list(tmp_path.glob("*.tfscope-*"))


def test_a_growing_session_can_be_read_but_not_written_twice(tfscope, tmp_path):
    def calls():
        return sum(function["calls"] for function in report_of(tfscope, session)["functions"])

    with busy_run(tfscope, tmp_path) as (recorder, _, session):
        first = calls()
        wait_until(lambda: calls() > first, "more calls")
        rival = tfscope("run", "busy.py", cwd=tmp_path)
        assert rival.returncode == 125 and "another tfscope is recording" in rival.stderr
        assert "is running" in tfscope("report", session).stdout
        assert recorder.poll() is None


def limit_file_size(size):
    """Makes writes past `size` fail, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_lets_the_script_finish_and_keeps_what_fitted(record):
    source = (
        "import time\ntime.sleep(0.5)\nfor _ in range(12):\n    print('x' * 10**6)\n    time.sleep(0.05)\nprint('end')"
    )
    recorded = record(source, preexec_fn=limit_file_size(5 << 20))
    assert recorded.stdout.endswith("end\n")
    assert recorded.status == 125 and recorded.session.name in recorded.stderr and "space" in recorded.stderr
    assert recorded.report()["complete"] is False
    assert recorded.rows("PRAGMA integrity_check") == [("ok",)]


def test_a_full_disk_replaces_neither_a_session_nor_an_export(record, tfscope, tmp_path):
    good = record("print('first')")
    before = good.session.read_bytes()
    assert record("print('second')", preexec_fn=limit_file_size(8192)).status == 125
    assert good.session.read_bytes() == before

    export = tmp_path / "report.json"
    export.write_text("old")
    done = tfscope("report", good.session, "--format", "json", "-o", export, preexec_fn=limit_file_size(16))
    assert (done.returncode, export.read_text()) == (125, "old")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.json", good.session.name, "script.py"]


def test_a_read_only_folder(record, tfscope, tmp_path):
    recorded = record("print('ran')")
    tmp_path.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    command = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0) + [tfscope.executable]
    refused = subprocess.run([*command, "run", "script.py"], cwd=tmp_path, capture_output=True, text=True)
    read = subprocess.run([*command, "report", recorded.session], capture_output=True, text=True)
    tmp_path.chmod(0o755)
    assert (refused.returncode, refused.stdout) == (125, "")
    assert "Permission denied" in refused.stderr
    assert read.returncode == 0


def test_an_export_never_replaces_a_session(record, tfscope):
    recorded = record("print('ran')")
    assert tfscope("report", recorded.session, "-o", recorded.session).returncode == 125
    assert recorded.report()["complete"] is True


def run_measured(tfscope, folder, source):
    """Gives the report, the counters, and the peak memory in MB of the largest process of the run."""
    (folder / "flood.py").write_text(source)
    command = [tfscope.executable, "run", "flood.py", "-q", *tfscope.backend_arguments("embedded")]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    with closing(sqlite3.connect(folder / "flood.tfscope")) as connection:
        counters = dict(connection.execute("SELECT name, value FROM counter"))
    return report_of(tfscope, folder / "flood.tfscope"), counters, usage.ru_maxrss / 1024


def test_a_million_calls_on_16_threads(tfscope, tmp_path):
    report, counters, memory = run_measured(
        tfscope,
        tmp_path,
        "import threading, tensorflow as tf\n"
        "step = tf.function(lambda x: x + 1)\n"
        "def work(x):\n    for _ in range(62500):\n        step(x)\n"
        "threads = [threading.Thread(target=work, args=[tf.ones([n])]) for n in range(16)]\n"
        "for thread in threads:\n    thread.start()\n",
    )
    (function,) = report["functions"]
    assert (function["calls"], len(function["traces"]), report["complete"]) == (1_000_000, 16, True)
    assert counters["aggregated_calls"] > 400_000
    assert memory < 300


def test_ten_thousand_traces(tfscope, tmp_path):
    source = "import tensorflow as tf\nstep = tf.function(lambda x, n: x + n)\nfor n in range(10000):\n    step(1, n)\n"
    report, _, memory = run_measured(tfscope, tmp_path, source)
    traces = report["functions"][0]["traces"]
    assert [trace["cause"] for trace in traces] == ["first_call"] + ["python_value"] * 9999
    assert memory < 600


def test_a_gigabyte_of_output(tfscope, tmp_path):
    source = "import sys\nfor _ in range(1000):\n    sys.stdout.write('x' * 10**6)\nprint('the end')\n"
    _, counters, memory = run_measured(tfscope, tmp_path, source)
    session = tmp_path / "flood.tfscope"
    with closing(sqlite3.connect(session)) as connection:
        (kept,) = connection.execute("SELECT sum(length(bytes)) FROM console WHERE stream != 3").fetchone()
        (last,) = connection.execute("SELECT bytes FROM console ORDER BY id DESC").fetchone()
    assert kept + counters["console_bytes_omitted"] == 10**9 + len("the end\n")
    assert last.endswith(b"the end\n")
    assert f"{counters['console_bytes_omitted']:,} bytes of output left out" in tfscope("report", session).stdout
    assert memory < 200 and session.stat().st_size < 30 << 20
