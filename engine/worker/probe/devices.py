"""Which devices TensorFlow uses. Asking sets them up for good, so it waits until the script has run something."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..recording import Recording


class Devices:
    def __init__(self, recording: Recording, tensorflow: Any) -> None:
        self._recording = recording
        self._tensorflow = tensorflow
        self._gpu: bool | None = None

    def has_gpu(self) -> bool:
        if self._gpu is None:
            config = self._tensorflow.config
            gpus = config.get_visible_devices("GPU")
            self._gpu = bool(gpus)
            names = [config.experimental.get_device_details(gpu).get("device_name", gpu.name) for gpu in gpus]
            environment = {"GPU": ", ".join(names)} if gpus else {}
            self._recording.emit("hello", device="gpu" if gpus else "cpu", environment=environment)
            if self._recording.options.device == "gpu" and not gpus:
                self._recording.notice("A GPU was asked for, but this TensorFlow sees none. The script ran on the CPU.")
        return self._gpu

    def synchronize(self) -> None:
        """Waits for the kernels that have been launched."""
        if self._gpu:
            self._tensorflow.test.experimental.sync_devices()
