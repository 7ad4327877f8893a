"""Notices work that goes on where no backend records it: in child processes, or in another framework."""

from __future__ import annotations

import faulthandler
import mmap
import os
import sys

from .observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .recording import Recording

FRAMEWORKS = {"jax": "JAX", "torch": "PyTorch", "numpy": "NumPy", "openvino": "OpenVINO"}


class BlindSpots(Observer):
    """A child that runs a program of its own is found by the recorder."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._fork_used_tensorflow = mmap.mmap(-1, 1)  # Shared with every fork.
        os.register_at_fork(after_in_child=self._forked)

    def _forked(self) -> None:
        self._recording.close()
        self._recording.passed_over = lambda: self._fork_used_tensorflow.__setitem__(0, 1)
        faulthandler.disable()

    def script_ended(self, error: BaseException | None) -> None:
        recording = self._recording
        # The embedded engine can load and finish between two of the recorder's looks.
        spawned = recording.options.backend == "embedded" and any(
            f"multiprocessing.popen_{method}" in sys.modules for method in ("spawn_posix", "forkserver")
        )
        if spawned or self._fork_used_tensorflow[0]:
            recording.not_seen(
                "child_processes",
                "What the script's child processes did with TensorFlow. "
                "To record their work, call their function in the main process.",
            )
        framework = getattr(sys.modules.get("keras.src.backend.config"), "_BACKEND", "tensorflow")
        if framework != "tensorflow":
            recording.not_seen(
                "keras_backend",
                f"Keras ran on {FRAMEWORKS.get(framework, framework)}, so its models made no `tf.function`. "
                "To record them, set `KERAS_BACKEND=tensorflow`.",
            )
