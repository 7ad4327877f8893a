"""Asks each device's allocator how much is in use. The CPU's keeps count only under oneDNN."""

from __future__ import annotations

from .internals import find


class Allocators:
    def __init__(self) -> None:
        self._module = find("python.eager.context")
        self._devices: list[str] | None = None

    def read(self) -> dict[str, int]:
        context = self._module._context
        # Asking earlier would start the runtime, after which the script could no longer configure it.
        if not getattr(context, "_initialized", False):
            return {}
        if self._devices is None:
            local = (each.name for each in context._logical_devices if "/job:" not in each.name)
            self._devices = [name.rpartition("device:")[2] for name in local]
        found = {}
        for device in self._devices[:]:
            try:
                found[device] = int(context.get_memory_info(device)["current"])
            except (ValueError, RuntimeError, find("python.framework.errors_impl", "OpError")):
                self._devices.remove(device)
        return {device: size for device, size in found.items() if size or not device.startswith("CPU")}
