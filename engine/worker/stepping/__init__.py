"""Stepping through traces, and seeing inside graph runs. docs/stepping.md lists the settings and observations."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    if "until" in settings:
        from .stepper import Stepper

        recording.observers.append(Stepper(recording, settings["until"]))
    if "watch" in settings or settings.get("find_nan"):
        from .node_values import NodeValues

        recording.watch_call = NodeValues(recording, settings.get("watch"), bool(settings.get("find_nan"))).visitor
