"""Starts and stops TensorFlow's profiler, silently, and shares it with a script that wants it for itself."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import tempfile
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from ..wrapping import replace
from .internals import find
from .support import locate

# Below level 3, cheap ops vanish once a function is warm.
HOST_LEVEL = 3
OWN_LOG_LINE = re.compile(
    rb"^(?:\d{4}-\d\d-\d\d [\d:.]+: [IWE] |[IWE]\d{4} ).*\b"
    rb"(?:profiler_session|save_profile|session_manager|profiler_controller)\.cc:\d+\] .*\n"
    # CUPTI's warnings and errors are passed on.
    rb"|^(?:\d{4}-\d\d-\d\d [\d:.]+: I |I\d{4} ).*\b(?:cupti_\w+|device_tracer\w*)\.cc:\d+\] .*\n"
    rb"|^WARNING: All log messages before absl::InitializeLog.*\n",
    re.MULTILINE,
)
METADATA_PLANE = b"\x12\x0e/host:metadata"


class Level:
    """An integer that has no truth value. TensorFlow 2.21 reads a plain one as a bool, and then ignores it."""

    def __init__(self, value: int) -> None:
        self._value = value

    def __index__(self) -> int:
        return self._value

    __int__ = __index__


class Profiler:
    def __init__(self, script_wants_it: Callable[[], None]) -> None:
        self._api = find("python.profiler.profiler_v2")
        self._native: Any = getattr(self._api, "_pywrap_profiler", None)
        self._marker = find("python.profiler.trace", "_pywrap_traceme.TraceMe")
        self.available = bool(locate("profiler") and locate("marker"))
        self._session: Any = None
        self._folder = ""
        self._last_metadata = b""
        if self.available:

            def new_session() -> Any:
                script_wants_it()
                return self._native.ProfilerSession()

            shim = types.SimpleNamespace(**vars(self._native) | {"ProfilerSession": new_session})
            replace(self._api, "_pywrap_profiler", shim)

    def start(self, gpu: bool) -> bool:
        """False while somebody else has the process's one profiler."""
        if getattr(self._api, "_profiler", None) is not None:
            return False
        self._folder = os.path.join(tempfile.gettempdir(), f"tfscope-profile-{os.urandom(8).hex()}")
        session = self._native.ProfilerSession()
        levels = {"host_tracer_level": HOST_LEVEL, "python_tracer_level": 0, "device_tracer_level": int(gpu)}
        options = {name: Level(level) for name, level in levels.items()}
        with _without_own_log_lines():
            try:
                session.start(self._folder, options)
            except Exception as error:
                if type(error).__name__ not in ("AlreadyExistsError", "UnavailableError"):
                    raise
                del session
                return False
        self._session = session
        # The profile has a clock of its own. The first markers can be late by more than a small op takes.
        for _ in range(6):
            marker = self._marker("tfscope_clock")
            marker.SetMetadata(at=time.monotonic_ns())
            marker.Stop()
        return True

    def name_thread(self, track: int) -> None:
        """The profile's lines do not say which thread they are."""
        self._marker("tfscope_thread", track=track).Stop()

    def stop(self) -> tuple[bytes, int]:
        """The XSpace, and how many of its bytes are events. The profiler hands it over only as a file."""
        session, self._session = self._session, None
        os.mkdir(self._folder, 0o700)
        data = b""
        try:
            with _without_own_log_lines():
                session.export_to_tb()
                del session
        finally:
            for folder, _, names in os.walk(self._folder, topdown=False):
                for name in names:
                    path = os.path.join(folder, name)
                    if name.endswith(".xplane.pb"):
                        with open(path, "rb") as stream:
                            data = stream.read()
                    os.remove(path)
                os.rmdir(folder)
        return self._without_repeated_metadata(data)

    def _without_repeated_metadata(self, data: bytes) -> tuple[bytes, int]:
        """Every profile describes all the XLA programs in the process again."""
        for start, body, end in _fields(data):
            if METADATA_PLANE in data[body : body + 32]:
                plane, previous = data[start:end], self._last_metadata
                self._last_metadata = plane
                return data[:start] + data[end:] if plane == previous else data, len(data) - len(plane)
        return data, len(data)


def _fields(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Where each field of an XSpace starts, where its value does, and where it ends. All have a length."""
    start = 0
    while start < len(data) and data[start] & 0x87 == 2:
        position, size, shift = start + 1, 0, 0
        while shift == 0 or data[position - 1] & 0x80:
            size |= (data[position] & 0x7F) << shift
            position, shift = position + 1, shift + 7
        yield start, position, position + size
        start = position + size


@contextlib.contextmanager
def _without_own_log_lines() -> Iterator[None]:
    """The profiler logs from C++ at each start and stop. What others write to stderr meanwhile is passed on."""
    if sys.__stderr__ is None or sys.__stderr__.closed:
        yield
        return
    with tempfile.TemporaryFile(buffering=0) as held:
        real = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real, 2)
            os.close(real)
            held.seek(0)
            rest = OWN_LOG_LINE.sub(b"", held.read())
            while rest:
                rest = rest[os.write(2, rest) :]
