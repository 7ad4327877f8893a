"""tf.config, tf.device and the other switches of the runtime."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

_settings: dict[str, Any] = {"soft_placement": True, "inter_op": 0, "intra_op": 0}


@export("config.PhysicalDevice")
class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


@export("config.LogicalDevice")
class LogicalDevice(NamedTuple):
    name: str
    device_type: str


def _device_types(wanted: str | None) -> list[str]:
    kinds = [kind for kind in ("CPU", "GPU") if wanted in (None, kind)]
    return [kind for kind in kinds if kind == "CPU" or not engine.gpu_open()]


@export("config.list_physical_devices", "config.experimental.list_physical_devices")
@export("config.get_visible_devices", "config.experimental.get_visible_devices")
def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice(f"/physical_device:{kind}:0", kind) for kind in _device_types(device_type)]


@export("config.list_logical_devices", "config.experimental.list_logical_devices")
def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    return [LogicalDevice(f"/device:{kind}:0", kind) for kind in _device_types(device_type)]


@export("config.set_visible_devices", "config.experimental.set_visible_devices")
def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    for device in [devices] if isinstance(devices, PhysicalDevice) else devices:
        if device not in list_physical_devices():
            raise ValueError(f"there is no device {device}")


@export("test.gpu_device_name")
def gpu_device_name() -> str:
    return next((device.name for device in list_logical_devices("GPU")), "")


@export("test.is_gpu_available", "test.is_built_with_cuda", "test.is_built_with_gpu_support")
def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    return bool(gpu_device_name())


@export("config.run_functions_eagerly", "config.experimental_run_functions_eagerly")
def run_functions_eagerly(run_eagerly: bool) -> None:
    engine.functions_run_eagerly(bool(run_eagerly))


@export("config.functions_run_eagerly", "config.experimental_functions_run_eagerly")
def functions_run_eagerly() -> bool:
    return engine.functions_run_eagerly(None)


@export("config.experimental.enable_op_determinism")
def enable_op_determinism() -> None:
    """The engine's kernels are always deterministic."""


def _export_setting(key: str, path: str, name: str) -> None:
    export(f"{path}.get_{name}")(lambda: _settings[key])
    export(f"{path}.set_{name}")(lambda value: _settings.update({key: value}))


_export_setting("soft_placement", "config", "soft_device_placement")
_export_setting("inter_op", "config.threading", "inter_op_parallelism_threads")


@export("config.threading.get_intra_op_parallelism_threads")
def get_intra_op_parallelism_threads() -> int:
    return _settings["intra_op"]


@export("config.threading.set_intra_op_parallelism_threads")
def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """As in TensorFlow, it counts only before the first large op, which starts the threads."""
    _settings["intra_op"] = num_threads
    if num_threads > 0:
        os.environ["TFSCOPE_THREADS"] = str(num_threads)


def _canonical_device(name: Any) -> str:
    name = getattr(name, "name", name)
    if not name:
        return ""
    match = re.fullmatch(
        r"(?:/?job:\w+)?(?:/replica:\d+)?(?:/task:\d+)?(?:/?(?:device:)?([A-Za-z_]+)(?::(\d+|\*))?)?", name
    )
    if match is None:
        raise ValueError(f"{name!r} does not name a device")
    kind, index = (match[1] or "CPU").upper(), match[2] or "0"
    if not _device_types(kind) and not _settings["soft_placement"]:
        raise RuntimeError(f"there is no device {name!r}, and soft device placement is off")
    return f"/device:{kind}:{index}"


@export("device")
@contextlib.contextmanager
def device(device_name: Any) -> Iterator[None]:
    outer = engine.current_device()
    engine.set_device(_canonical_device(device_name))
    try:
        yield
    finally:
        engine.set_device(outer)


@export("get_logger")
def get_logger() -> Any:
    import logging

    return logging.getLogger("tensorflow")
