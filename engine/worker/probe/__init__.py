"""The `tensorflow` backend: hooks inside the user's own TensorFlow. It imports nothing but the standard library."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING, Any

from .. import records
from ..observer import Observer
from ..wrapping import hide_frame, on_undo

if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from ..recording import Recording


def install(recording: Recording) -> None:
    if recording.options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    watcher = ImportWatcher(recording)
    recording.observers.append(watcher)
    sys.meta_path.insert(0, watcher)
    on_undo(lambda: sys.meta_path.remove(watcher) if watcher in sys.meta_path else None)


def _attach(recording: Recording) -> None:
    try:
        from .hooks import attach

        attach(recording, sys.modules["tensorflow"])
    except Exception as fault:
        recording.fail(fault)


class ImportWatcher(Observer):
    """Times the script's own imports of TensorFlow and Keras, and attaches the hooks when TensorFlow has loaded.

    Importing it any earlier would ignore the environment variables that scripts set first.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._awaited = {"tensorflow", "keras", "tf_keras"}
        self._depth = 0

    def installed(self) -> None:
        for name in ("tensorflow", "keras", "tf_keras"):
            if name in sys.modules:
                self._imported(name)

    def _imported(self, name: str) -> None:
        recording = self._recording
        self._awaited.discard(name)
        if not recording.active:
            recording.passed_over()
        elif name == "tensorflow":
            _attach(recording)
        else:
            recording.emit("hello", environment={"Keras": str(vars(sys.modules[name]).get("__version__", ""))})
            from .hooks import attach_to_keras

            attach_to_keras(recording, name)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in self._awaited:
            return None
        for finder in sys.meta_path:
            spec = finder is not self and hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if hasattr(spec.loader, "path"):  # A file's loader, which serves this module alone.
                    self._watch(name, spec.loader)
                return spec
        return None

    def _watch(self, name: str, loader: Any) -> None:
        def exec_module(module: ModuleType) -> None:
            del loader.exec_module
            start = time.monotonic_ns()
            self._depth += 1
            try:
                loader.exec_module(module)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                self._depth -= 1
            self._imported(name)
            recording = self._recording
            if recording.active and not self._depth:
                recording.phase(records.IMPORT, start, time.monotonic_ns(), site=recording.sites.innermost())

        loader.exec_module = exec_module
