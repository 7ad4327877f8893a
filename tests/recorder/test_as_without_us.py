"""Signals and children of a job stay its own."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

INDEPENDENT = True
# Signals are handled in the order of their numbers, so any repeat of the first comes before the one that ends it.
LISTENER = """\
import os, signal, sys, time

def note(number, frame):
    os.write(1, b"%d\\n" % number)  # The greeting's print may not have returned.

for number in sys.argv[1:]:
    signal.signal(int(number), note)
signal.signal(signal.SIGRTMAX, lambda *_: sys.exit(0))
print("ready", signal.getsignal(signal.SIGHUP) == signal.SIG_IGN, flush=True)
while True:
    time.sleep(0.01)
"""
LATE_CHILD = """
    import subprocess
    subprocess.Popen(["sh", "-c", "until [ -e go ]; do sleep 0.01; done; echo uploaded; echo logged >&2; touch done"])
"""


@contextmanager
def listening(tfscope, folder, *handled, prefix=()):
    (folder / "job.py").write_text(LISTENER)
    command = [*prefix, tfscope.executable, "run", "job.py", "-q", *tfscope.backend_arguments("embedded"), "--"]
    command += [str(int(number)) for number in handled]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, **options) as job:
        try:
            job.greeting = job.stdout.readline()
            yield job
        finally:
            job.kill()


def finish(job):
    job.send_signal(signal.SIGRTMAX)
    return job.communicate(timeout=60)[0], job.returncode


@pytest.mark.parametrize("send", [os.killpg, os.kill])
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGUSR2", "SIGQUIT", "SIGHUP", "SIGTERM"])
def test_a_handler_runs_once(tfscope, tmp_path, name, send):
    number = signal.Signals[name]
    with listening(tfscope, tmp_path, number) as job:
        send(job.pid, number)
        assert job.stdout.readline() == f"{number.value}\n"
        assert finish(job) == ("", 0)
    assert json.loads(tfscope("report", tmp_path / "job.tfscope", "--format", "json").stdout)["complete"]


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_with_no_handler_it_ends_the_script(tfscope, tmp_path, send):
    with listening(tfscope, tmp_path) as job:
        send(job.pid, signal.SIGUSR1)
        assert job.wait(60) == 128 + signal.SIGUSR1
    assert "The script was stopped" in tfscope("report", tmp_path / "job.tfscope").stdout
    assert not list(tmp_path.glob("*.tfscope-*"))


def test_a_second_sigterm_stops_a_script_that_handles_it(tfscope, tmp_path):
    with listening(tfscope, tmp_path, signal.SIGTERM) as job:
        job.terminate()
        assert job.stdout.readline() == "15\n"
        job.terminate()
        assert job.wait(60) == 128 + signal.SIGTERM


def test_under_nohup(tfscope, tmp_path):
    with listening(tfscope, tmp_path, prefix=["nohup"]) as job:
        assert job.greeting == "ready True\n"
        os.killpg(job.pid, signal.SIGHUP)
        job.send_signal(signal.SIGHUP)
        assert finish(job) == ("", 0)
    with listening(tfscope, tmp_path, signal.SIGHUP, prefix=["nohup"]) as job:
        job.send_signal(signal.SIGHUP)
        assert job.stdout.readline() == "1\n"
        assert finish(job) == ("", 0)


@pytest.mark.parametrize(("words", "printed"), [(["run", "-q"], "uploaded\n"), (["fix", "-q"], "")])
def test_a_child_that_outlives_the_script_can_print(tfscope, tmp_path, words, printed):
    (tmp_path / "job.py").write_text(LATE_CHILD.replace("\n    ", "\n"))
    command = [tfscope.executable, *words, "job.py", *tfscope.backend_arguments("embedded")]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        try:
            assert job.wait(60) == 0
        finally:
            (tmp_path / "go").touch()
        assert job.communicate(timeout=60) == (printed, printed and "logged\n")
    deadline = time.monotonic() + 60
    while not (tmp_path / "done").exists():
        assert time.monotonic() < deadline, "the child died"
        time.sleep(0.01)
