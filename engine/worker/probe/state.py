"""What the hooks know of functions, traces and each thread's calls in progress."""

from __future__ import annotations

import _thread
import threading
from typing import TYPE_CHECKING, Any

from ..native import native

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from ..observer import FunctionObject, Trace
    from ..recording import Recording
    from .run_graphs import FirstRun

FIRST_RUNS = frozenset((1, 3))


class RunHistory:
    """How a graph, or an eager body, has behaved under the profiler."""

    __slots__ = ("__dict__", "early", "runs")

    def __init__(self) -> None:
        self.runs = 0
        # The runs that are timed out of turn.
        self.early = FIRST_RUNS
        # Loops and input pipelines make events without bound.
        self.unbounded = True
        self.xla = False
        self.last_ns = 0
        self.bytes_per_ns = 0.0
        # The names under which XLA compiles it, or parts of it.
        self.programs: set[str] = set()
        self.clusters_known = False


class FunctionState:
    """A tf.function object. A library's is reported only once it is used."""

    __slots__ = ("__dict__", "reported")

    def __init__(self, origin: str, role: str, site: int) -> None:
        self.origin = origin
        self.role = role
        self.site = site
        self.keras_step = ""
        self.model = ""
        self.reported: Any = None  # Its FunctionObject.
        self.eager_history = RunHistory()
        self.wants_results = True


class Traced:
    """A concrete function."""

    __slots__ = (
        "__dict__",
        "elements",
        "exact",
        "inputs",
        "last_history",
        "last_name",
        "sites",
        "sizes_vary",
        "trace",
    )

    def __init__(self, trace: Trace, exact: bool, inputs: int) -> None:
        self.trace = trace
        self.key = 0
        self.sizes_vary = False  # Under an `input_signature`, calls have one key whatever their shapes.
        # Whether only its own key can be dispatched to it. If not, `requests` has the ids of the keys that were.
        self.exact = exact
        self.requests: dict[Any, int] = {}
        # How many of the graph's inputs are arguments, and how many elements they had when last counted.
        self.inputs = inputs
        self.elements = -1
        # How the user would spell each of those inputs.
        self.paths: list[str] = []
        # Of the function in the runtime that ran last for it.
        self.last_name: bytes | None = None
        self.last_history: RunHistory | None = None
        self.has_run_graph = False
        self.sites: set[int] = set()  # A call from any other is checked for stale values, whatever that costs.


if TYPE_CHECKING:

    class OpenCall:
        """A call in progress or, with no `id`, a request for a concrete function. It begins with zeros and None."""

        owner: FunctionObject
        parent: OpenCall | None
        args: tuple
        kwargs: dict[str, Any]
        id: int
        flags: int
        site: int
        key: int
        start: int
        execute: int
        elements: int
        function: Any
        cache: Any
        traced: Traced | None
        failed_trace: int
        request: tuple[Any, Any] | None  # The type and context of the last lookup that missed.
        tracing: bool
        created_variables: bool
        first_run: FirstRun | None
        history: Any  # The RunHistory of the graph that it runs, once it does.
        compiled_until: int
        awaited: bool  # It ends only when the device has done its work.

else:
    OpenCall = native.OpenCall


class Threads(_thread._local):
    """The current thread's innermost open call."""

    top: OpenCall | None = None
    track = 0
    launched = 0  # The trace of its latest call that returned before its work was done.

    def __init__(self, recording: Recording, foreign_tracks: dict[int, int], of_all: dict[int, dict[str, Any]]) -> None:
        # The attributes of every thread, by the id that the system gives it.
        self.of_all = of_all
        of_all[_thread.get_native_id()] = vars(self)
        self._recording = recording
        self._foreign_tracks = foreign_tracks
        thread = getattr(threading, "_active", {}).get(_thread.get_ident())
        # TensorFlow's own threads enter Python for py_function and generators, with new thread-locals each time.
        self.foreign = thread is None or type(thread).__name__ == "_DummyThread"

    def others_run_graphs(self) -> bool:
        own = vars(self)
        return any(each is not own and (top := each.get("top")) and top.execute for each in list(self.of_all.values()))

    def new_track(self) -> int:
        if not self.foreign:
            self.track = self._recording.thread_track()
        else:
            thread = _thread.get_ident()
            if thread not in self._foreign_tracks:
                self._foreign_tracks[thread] = self._recording.track("Python callback", "python")
            self.track = self._foreign_tracks[thread]
        return self.track


class UserFrames:
    """Finds the user's frames, fast enough to do so for every call, op and node."""

    def __init__(self, recording: Recording) -> None:
        self._sites = recording.sites
        self.native = native.Frames(lambda frame: self._sites.may_be_users(frame.f_code.co_filename), self._site_of)
        self.innermost: Callable[[FrameType], int] = self.native.innermost
        # The user's frames from one out to another, as a site with the given further callers.
        self.stack: Callable[[FrameType, FrameType | None, int], int] = self.native.stack

    def _site_of(self, frame: FrameType, callers: int) -> int:
        place = self._sites.locate(frame)
        return self._sites.intern(*place, callers) if place else callers
