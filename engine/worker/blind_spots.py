"""Notices work that goes on where no backend records it: in another framework."""

from __future__ import annotations

import sys

from .observer import Observer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .recording import Recording

FRAMEWORKS = {"jax": "JAX", "torch": "PyTorch", "numpy": "NumPy", "openvino": "OpenVINO"}


class BlindSpots(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def script_ended(self, error: BaseException | None) -> None:
        recording = self._recording
        framework = getattr(sys.modules.get("keras.src.backend.config"), "_BACKEND", "tensorflow")
        if framework != "tensorflow":
            recording.not_seen(
                "keras_backend",
                f"Keras ran on {FRAMEWORKS.get(framework, framework)}, so its models made no `tf.function`. "
                "To record them, set `KERAS_BACKEND=tensorflow`.",
            )
