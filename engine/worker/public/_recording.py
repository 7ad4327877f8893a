"""`tfscope.record()`."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from types import TracebackType
from typing import Any

from ._programs import FOLDER, environment, path_of

WORKER = "tfscope_worker"


class RecordingError(RuntimeError):
    """A recording could not be made or read. The message names the cause and the next step."""


class Recording:
    """Records from `with` to the end of its block, on every thread and in the child processes that start meanwhile."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        #: The session file. It is whole once the block has ended.
        self.path: str = os.path.abspath(path) if path is not None else ""
        self._running: tuple[subprocess.Popen[str], Any, int] | None = None

    def __enter__(self) -> Recording:
        attached = _load_worker()
        if not self.path:
            self.path = os.path.join(tempfile.mkdtemp(prefix="tfscope-"), "recording.tfscope")
        main = getattr(sys.modules.get("__main__"), "__file__", None)
        command = [path_of("tfscope"), "attach", self.path, os.path.abspath(main) if main else "python"]
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # In a session of its own, so that Ctrl-C interrupts the program alone.
        recorder = subprocess.Popen(command, text=True, env=environment(), start_new_session=True, **streams)
        settings = recorder.stdout.readline() if recorder.stdout else ""
        try:
            if settings:
                self._running = (recorder, attached.begin(settings, [FOLDER]), os.getpid())
                return self
        except OSError as error:
            recorder.communicate()
            raise RecordingError(f"cannot record: {error}. Make room in TMPDIR, or set it to another folder.") from None
        raise RecordingError(_message(recorder.communicate()[1]))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        assert self._running is not None
        (recorder, recording, owner), self._running = self._running, None
        sys.modules[f"{WORKER}.attached"].end(recording)
        if owner == os.getpid():  # And not a fork that has left the block.
            complaint = recorder.communicate("0" if error is None else "1")[1]
            if recorder.returncode and error is None:
                raise RecordingError(_message(complaint))

    def report(self) -> dict[str, Any]:
        """The JSON report, as `tfscope report --format json` gives it. Call it after the block."""
        if self._running is not None or not self.path:
            raise RecordingError("the recording has not ended. Ask for its report after the `with` block.")
        return json.loads(run_tfscope("report", self.path, "--format", "json"))


def record(path: str | os.PathLike[str] | None = None) -> Recording:
    """Records the block of a `with` statement into the session `path`, or else into a new temporary folder.

    It can be used any number of times, but not inside another recording, and leaves TensorFlow as it found it.
    """
    return Recording(path)


def run_tfscope(*arguments: str) -> str:
    done = subprocess.run([path_of("tfscope"), *arguments], capture_output=True, encoding="utf-8", env=environment())
    if done.returncode:
        raise RecordingError(_message(done.stderr))
    return done.stdout


def _message(complaint: str) -> str:
    return complaint.strip().removeprefix("tfscope: ") or "tfscope's recorder ended without a word. Install it again."


def _load_worker() -> Any:
    if getattr(sys.modules.get(f"{WORKER}.children.family"), "_current", None):
        raise RecordingError("this process is being recorded already. End that recording, or leave this one out.")
    if "tensorflow" not in sys.modules and importlib.util.find_spec("tensorflow") is None:
        raise RecordingError(f"{sys.executable} has no TensorFlow. Install it, or use `tfscope run`.")
    if WORKER not in sys.modules:
        sys.path.insert(0, folder := os.path.join(FOLDER, "lib", "tfscope", "worker"))
        try:
            importlib.import_module(WORKER)
        finally:
            sys.path.remove(folder)
    return importlib.import_module(f"{WORKER}.attached")
