"""What a recorded process does about its children, and about being forked."""

from __future__ import annotations

import faulthandler
import functools
import mmap
import os
import sys

from ..observer import Observer
from ..wrapping import hide_frame, on_undo, wrap
from . import inheritance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..recording import Recording
    from ..sites import Place
    from ..wrapping import Hook

# The others hold, time or compare one process.
FEATURES = ("watch", "sampler", "memory")

# Python cannot take a fork's handler away again, so there is one for all recordings.
_current: list[Family] = []
os.register_at_fork(
    before=lambda: _current[0].before_fork() if _current else None,
    after_in_child=lambda: _current[0].in_fork() if _current else None,
)


def _preceded_by(first: Callable[[], None], original: Hook) -> Hook:
    def hook(*arguments: Any) -> Any:
        first()
        return original(*arguments)

    return hook


class Family(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._recorded_pid = os.getpid()
        self._fork_places: list[Place] = []
        self._had_started = False
        self._fork_used_tensorflow = mmap.mmap(-1, 1)  # Shared with every fork.
        _current[:] = [self]
        on_undo(_current.clear)
        if recording.options.children:
            self.hand_on()
            on_undo(inheritance.withdraw)
            wrap(os, "waitpid", self._hook_wait)
        if recording.is_child:
            self._become_child()

    def hand_on(self) -> None:
        options = self._recording.options
        features = {name: settings for name, settings in options.features.items() if name in FEATURES}
        # A worker that stopped at --max-calls would leave its pool waiting.
        changes = {"features": features, "keep_running": True, "user_roots": self._recording.sites.user_roots}
        inheritance.hand_on(options.changed(**changes), os.getpid())

    def roots_changed(self) -> None:
        if self._recording.options.children:
            self.hand_on()

    def _hook_wait(self, original: Hook) -> Hook:
        def waitpid(pid: int, options: int, /) -> tuple[int, int]:
            try:
                ended, status = original(pid, options)
            except BaseException as error:
                hide_frame(error)
                raise
            if ended and not self._recording.dormant and (os.WIFEXITED(status) or os.WIFSIGNALED(status)):
                code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
                self._recording.emit("child_ended", pid=ended, status=code)
            return ended, status

        return waitpid

    def _become_child(self) -> None:
        """A pool's worker leaves by `os._exit`, or is terminated as soon as it has sent its last result."""
        wrap(os, "_exit", functools.partial(_preceded_by, self._recording.finish))
        os._exit.__module__ = "os"  # Where pickle is to look for it.
        if connections := sys.modules.get("multiprocessing.connection"):
            wrap(connections.Connection, "_send_bytes", functools.partial(_preceded_by, self._recording.flush))

    def before_fork(self) -> None:
        self._fork_places = self._recording.sites.callers()
        self._had_started = self._recording.has_started()
        self._recording.notify("forking")

    def in_fork(self) -> None:
        recording = self._recording
        if not recording.is_child and recording.options.fault_fd:
            faulthandler.disable()
        if not (recording.active and recording.options.children):
            recording.close()
            recording.passed_over = lambda: self._fork_used_tensorflow.__setitem__(0, 1)
            return
        recording.options.keep_running = True
        recording.observers = [each for each in recording.observers if each not in recording.own_observers]
        recording.watch_call = None
        was_child, recording.is_child = recording.is_child, True
        recording.fall_dormant(self._open_ring)
        recording.notify("forked", self._had_started)
        if not was_child:
            self._become_child()

    def _open_ring(self) -> int:
        """The fork has begun to use TensorFlow. Returns -1 if it cannot be recorded."""
        from .joining import name_of_this_child
        from .rings import make_ring

        recording, sites = self._recording, self._recording.sites
        try:
            descriptor = make_ring(recording.options, self._recorded_pid, is_fork=True)
        except OSError:
            self._fork_used_tensorflow[0] = 1
            recording.close()
            return -1
        recording.use_ring(descriptor)
        self._recorded_pid = os.getpid()
        recording.emit("process", pid=os.getpid(), host=os.uname().nodename, name=name_of_this_child())
        if self._had_started:
            recording.observe("used_after_fork", site=sites.innermost(), fork=sites.chain(self._fork_places))
        self.hand_on()
        recording.notify("woken")
        return descriptor

    def script_ended(self, error: BaseException | None) -> None:
        options = self._recording.options
        # The embedded engine can load and finish between two of the recorder's looks.
        spawned = any(f"multiprocessing.popen_{method}" in sys.modules for method in ("spawn_posix", "forkserver"))
        if self._fork_used_tensorflow[0] or (spawned and options.backend == "embedded" and not options.children):
            why = "their events had no room in TMPDIR" if options.children else "`--no-children` is on"
            self._recording.not_seen("child_processes", f"What child processes did with TensorFlow: {why}.")
