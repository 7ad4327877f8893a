"""What the Python tests share: the built programs, the interpreters, and a way to record a script."""

import json
import os
import signal
import sqlite3
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build"))
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the slow tests too")
    parser.addoption("--sanitizer", choices=["asan", "tsan"], help="run the tests marked so, on a build with it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def wanted(item):
        if config.getoption("--sanitizer"):
            return item.get_closest_marker(config.getoption("--sanitizer"))
        return config.getoption("--full") or not item.get_closest_marker("full")

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)
    # Tests of one file share its recorded sessions, so they stay on one worker unless the file says otherwise.
    for item in items:
        if not getattr(item.module, "INDEPENDENT", False):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.fixture(scope="session", autouse=True)
def sanitizer_runtime(request):
    """Python is not built with a sanitizer, so the sanitizer's runtime has to be loaded ahead of it."""
    name = request.config.getoption("--sanitizer")
    if name:
        libraries = [f"lib{name}.so", "libstdc++.so"]
        paths = [subprocess.check_output(["c++", f"-print-file-name={each}"], text=True).strip() for each in libraries]
        os.environ.update(LD_PRELOAD=" ".join(paths), ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1")
        os.environ.update(TSAN_OPTIONS="halt_on_error=1:die_after_fork=0:allocator_may_return_null=1")


@pytest.fixture(scope="session", autouse=True)
def signals_as_in_a_terminal():
    """A job in the background or under nohup ignores these. Unlike that, a handler is not inherited."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


class Tfscope:
    """Runs the built `tfscope`."""

    executable = BUILD / "bin/tfscope"
    engine_python = "/usr/bin/python3"

    def __call__(self, *arguments, timeout=300, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        options.setdefault("text", True)
        return subprocess.run([self.executable, *map(str, arguments)], capture_output=True, timeout=timeout, **options)

    def tensorflow_python(self, version="2.19.1"):
        python = ENVIRONMENTS / f"tensorflow-{version}/bin/python"
        assert python.exists(), f"{python} is missing: `./dev test` makes it"
        return python

    def libraries_python(self):
        python = ENVIRONMENTS / "libraries/bin/python"
        assert python.exists(), f"{python} is missing: `./dev test --full` makes it"
        return python

    def backend_arguments(self, backend):
        python = self.tensorflow_python() if backend == "tensorflow" else self.engine_python
        return ["--backend", backend, "--python", str(python)]

    def record(self, script, folder, *arguments, backend="embedded", command="run", **options):
        """Records a script, given as a path or as source text, in `folder`."""
        if isinstance(script, str):
            text, script = script, folder / "script.py"
            script.write_text(textwrap.dedent(text).lstrip("\n"))
        session = folder / f"{script.stem}.{backend}.tfscope"
        chosen = [] if "--python" in arguments else self.backend_arguments(backend)
        done = self(command, script, "-q", "-o", session, *chosen, *arguments, cwd=folder, **options)
        return Recorded(self, done, session)


class Recorded:
    def __init__(self, tfscope, done, session):
        self.tfscope = tfscope
        self.status, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
        self.session = session

    def report(self, format="json"):
        done = self.tfscope("report", self.session, "--format", format)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if format == "json" else done.stdout

    def function(self, name):
        (found,) = [function for function in self.report()["functions"] if function["name"] == name]
        return found

    def rows(self, sql, *parameters):
        connection = sqlite3.connect(self.session)
        try:
            return connection.execute(sql, parameters).fetchall()
        finally:
            connection.close()


@pytest.fixture(scope="session")
def tfscope():
    return Tfscope()


@pytest.fixture
def record(tfscope, tmp_path):
    """record(path or source, *arguments of `tfscope run`, backend="embedded") gives a Recorded."""
    return lambda script, *arguments, **options: tfscope.record(script, tmp_path, *arguments, **options)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def standin_environment(sanitizer_runtime):
    """The environment in which a plain Python imports the embedded engine as `tensorflow`, unrecorded."""
    folders = [str(BUILD / "lib/tfscope" / name) for name in ("standin", "native")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}
