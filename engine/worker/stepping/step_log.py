"""Records steps, and blocks the script at those where the window wants it to stop."""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..recording import Recording
    from ..sites import Place

MAX_STEPS = 200_000


class StepLog:
    def __init__(self, recording: Recording, until: dict[str, Any]) -> None:
        self._recording = recording
        self._until = until
        self._count = 0
        # While one thread is paused, any other stops at its next step.
        self._lock = threading.RLock()

    def add(self, kind: str, trace: int, place: Place | None, **fields: Any) -> None:
        recording = self._recording
        with self._lock:
            while command := recording.next_command(wait=False):
                self._until = command.get("until", self._until)
            stops = self._stops_at(kind, place, fields)
            self._count += 1
            if self._count > MAX_STEPS and not stops:
                if self._count == MAX_STEPS + 1:
                    recording.notice(f"Only the first {MAX_STEPS:,} steps and the later stops were recorded.")
                return
            site = recording.sites.intern(*place) if place else 0
            recording.observe("step", trace=trace, site=site, step=kind, paused=stops, **fields)
            if stops:
                self._pause()

    def _stops_at(self, kind: str, place: Place | None, fields: dict[str, Any]) -> bool:
        until = self._until
        if kind in until.get("kinds", ()) and fields["depth"] <= until.get("depth", sys.maxsize):
            return True
        if kind in ("line", "trace") and place and [place[0], place[1]] in until.get("lines", ()):
            return True
        retraces = until.get("retraces", ())
        return bool(fields.get("retrace")) and ("*" in retraces or fields["name"] in retraces)

    def _pause(self) -> None:
        self._recording.pause(True)
        try:
            while True:
                command = self._recording.next_command()
                if command is None:
                    self._until = {}  # Nobody is left to resume it.
                    return
                self._until = command.get("until", self._until)
                if command.get("command") == "resume":
                    return
        finally:
            self._recording.pause(False)
