"""Line events from `sys.monitoring`, from Python 3.12.

One tool hears once of each piece of code, and so finds the user's. Another has events in that code alone, and only
while a trace is followed. Changing the events of all code would have it all instrumented again at each trace.
"""

from __future__ import annotations

import _thread
import sys

from ..wrapping import Attached, on_undo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from . import FrameListener, LineFollower

# The two numbers that Python has not set aside for a kind of tool.
FINDER, FOLLOWER = 3, 4
monitoring: Any = getattr(sys, "monitoring", None)


class _Thread(_thread._local):
    frames: dict[int, list[FrameListener]] | None = None  # By id, while it is followed.


class Monitor:
    @staticmethod
    def is_available() -> bool:
        return bool(monitoring) and not (monitoring.get_tool(FINDER) or monitoring.get_tool(FOLLOWER))

    def __init__(self, follower: LineFollower) -> None:
        import weakref

        self._follower = follower
        self._reference = weakref.ref
        self._codes = Attached()  # Each with a weak reference, and the events that it needs.
        self._thread = _Thread()
        self._threads = 0
        events = monitoring.events
        self._starts = events.PY_START | events.PY_RESUME
        self._all = self._starts | events.LINE | events.JUMP | events.PY_RETURN | events.PY_YIELD
        self._callbacks = {
            (FINDER, events.PY_START): self._found,
            (FINDER, events.PY_RESUME): self._found,
            (FINDER, events.PY_UNWIND): self._left,
            (FOLLOWER, events.PY_START): self._entered,
            (FOLLOWER, events.PY_RESUME): self._entered,
            (FOLLOWER, events.LINE): self._line,
            (FOLLOWER, events.JUMP): self._jumped,
            (FOLLOWER, events.PY_RETURN): self._left,
            (FOLLOWER, events.PY_YIELD): self._left,
        }
        for tool in (FINDER, FOLLOWER):
            monitoring.use_tool_id(tool, "tfscope")
        for (tool, event), callback in self._callbacks.items():
            monitoring.register_callback(tool, event, callback)
        monitoring.restart_events()  # An earlier recording has turned the finder's off.
        monitoring.set_events(FINDER, self._starts | events.PY_UNWIND)
        on_undo(self._remove)

    def _remove(self) -> None:
        self._switch(False)
        monitoring.set_events(FINDER, 0)
        for tool, event in self._callbacks:
            monitoring.register_callback(tool, event, None)
        for tool in (FINDER, FOLLOWER):
            monitoring.free_tool_id(tool)

    def begin(self) -> None:
        self._thread.frames = {}
        self._threads += 1
        if self._threads == 1:
            self._switch(True)

    def is_intact(self) -> bool:
        return True

    def end(self) -> None:
        self._thread.frames = None
        self._threads -= 1
        if self._threads == 0 and monitoring.get_tool(FOLLOWER):
            self._switch(False)

    def _switch(self, on: bool) -> None:
        for reference, events in list(self._codes.values()):
            if code := reference():
                monitoring.set_local_events(FOLLOWER, code, events if on else 0)

    def _found(self, code: CodeType, offset: int) -> Any:
        follower = self._follower
        events = self._all if follower.is_followed(sys._getframe(1)) else self._starts * follower.constructs(code)
        if events and id(code) not in self._codes:
            self._codes.attach(code, (self._reference(code), events))
            if self._threads:
                monitoring.set_local_events(FOLLOWER, code, events)
                self._entered(code, offset, 2)
        return monitoring.DISABLE

    def _entered(self, code: CodeType, offset: int, depth: int = 1) -> None:
        if (frames := self._thread.frames) is not None:
            frame = sys._getframe(depth)
            if id(frame) not in frames and (hearing := self._follower.enter(frame)):
                frames[id(frame)] = hearing

    def _line(self, code: CodeType, line: int, depth: int = 1) -> None:
        if (frames := self._thread.frames) and (hearing := frames.get(id(frame := sys._getframe(depth)))):
            self._follower.line(frame, hearing)

    def _jumped(self, code: CodeType, origin: int, target: int) -> Any:
        """A loop on one line goes round with no event of that line."""
        if target > origin:
            return monitoring.DISABLE
        lines = {line for start, end, line in code.co_lines() if start <= origin < end or start <= target < end}  # type: ignore[attr-defined,unused-ignore]
        return self._line(code, 0, 2) if len(lines) == 1 else monitoring.DISABLE

    def _left(self, code: CodeType, offset: int, value: Any) -> None:
        if (frames := self._thread.frames) and (hearing := frames.pop(id(frame := sys._getframe(1)), None)):
            self._follower.leave(frame, hearing)
