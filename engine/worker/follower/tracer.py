"""Line events from `sys.settrace`, up to Python 3.11."""

from __future__ import annotations

import _thread
import sys

from ..native import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from . import FrameListener, LineFollower

    Function = Callable[[FrameType, str, Any], Any]

# While libraries are spared, each Python call takes room on the C stack.
MAX_RECURSION = 10_000
# Busy code that never calls the user's, so that nothing under it need be looked at: the ends of a file and of a name.
CLOSED = (
    ("/python/ops/math_grad.py", ""),
    ("/python/ops/array_grad.py", ""),
    ("/python/ops/nn_grad.py", ""),
    ("/python/ops/resource_variable_ops.py", "_read_variable_op"),
    ("/python/eager/backprop.py", "_aggregate_grads"),
    ("/python/framework/ops.py", "_create_op_internal"),
    ("/python/framework/op_def_library.py", "_ExtractAttrProto"),
    ("/python/framework/auto_control_deps.py", "__exit__"),
    ("/polymorphic_function/atomic_function.py", "from_func_graph"),
    ("/tfscope_worker/probe/tracing.py", "added"),
    ("/tfscope_worker/follower/__init__.py", "line"),
)


class Tracer(_thread._local):
    """Its attributes are each thread's own."""

    def __init__(self, follower: LineFollower) -> None:
        self._follower = follower
        self._ours: Function | None = None
        self._displaced: Any = None
        self._spares = False

    def begin(self) -> None:
        self._displaced = sys.gettrace()
        self._ours = _tracer(self._follower)
        if self._displaced:
            self._ours = _sharing_with(self._displaced, self._ours)
        is_alone = not (self._displaced or sys.getprofile())
        self._spares = is_alone and sys.version_info[:2] == (3, 11) and sys.getrecursionlimit() <= MAX_RECURSION
        if self._spares:
            native.spare_libraries(self._follower.library_files, CLOSED)
        sys.settrace(self._ours)

    def is_intact(self) -> bool:
        return sys.gettrace() is self._ours

    def end(self) -> None:
        if self._spares:
            native.spare_libraries(None, CLOSED)
        if self.is_intact():
            sys.settrace(self._displaced)
        self._ours = self._displaced = None


def _tracer(follower: LineFollower) -> Function:
    library_files = follower.library_files

    def tracer(frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        is_librarys = code.co_filename in library_files or id(code) in library_files
        if is_librarys and not (code.co_name == "__init__" and follower.constructs(code)):
            return None
        hearing = follower.enter(frame)
        return _frame_tracer(follower, hearing) if hearing else None

    return tracer


def _frame_tracer(follower: LineFollower, hearing: list[FrameListener]) -> Function:
    # By returning None it stays the frame's tracer, without the cycle that returning itself would make.
    def tracer(frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            follower.line(frame, hearing)
        elif event == "return":
            follower.leave(frame, hearing)

    return tracer


def _sharing_with(theirs: Function, ours: Function) -> Function:
    def tracer(frame: FrameType, event: str, argument: Any) -> Any:
        mine, other = ours(frame, event, argument), theirs(frame, event, argument)
        # Called from Python, coverage.py's C tracer installs itself in its caller's place.
        if sys.gettrace() is theirs:
            sys.settrace(tracer)
        return _both(mine, other) if mine and other else mine or other

    return tracer


def _both(mine: Function, theirs: Function) -> Function:
    def tracer(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal theirs
        mine(frame, event, argument)
        theirs = theirs(frame, event, argument) or theirs

    return tracer
