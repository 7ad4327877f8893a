"""What the hooks know of functions, traces and each thread's calls in progress."""

from __future__ import annotations

import _thread
import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from types import CodeType, FrameType

    from ..observer import FunctionObject, Trace
    from ..recording import Recording
    from .run_graphs import FirstRun


class RunHistory:
    """How a graph, or an eager body, has behaved under the profiler."""

    def __init__(self) -> None:
        self.runs = 0
        # The runs that are timed out of turn.
        self.early = frozenset((1, 3))
        # Loops and input pipelines make events without bound.
        self.unbounded = True
        self.xla = False
        self.last_ns = 0
        self.bytes_per_ns = 0.0
        # The names under which XLA compiles it, or parts of it.
        self.programs: set[str] = set()
        self.clusters_known = False


NOT_RUNNING = RunHistory()


class FunctionState:
    """A tf.function object. A library's is reported only once it is used."""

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

    def __init__(self, trace: Trace, exact: bool, inputs: int) -> None:
        self.trace = trace
        self.key = 0
        # Whether only its own key can be dispatched to it. If not, `requests` has the ids of the keys that were.
        self.exact = exact
        self.requests: dict[Any, int] = {}
        # How many of the graph's inputs are arguments, and how many elements they had when last counted.
        self.inputs = inputs
        self.elements = -1
        # How the user would spell each of those inputs.
        self.paths: list[str] = []
        self.has_run_graph = False


class OpenCall:
    """A call in progress or, with no `id`, a request for a concrete function."""

    # With defaults here, a cached call sets only what it needs.
    owner: FunctionObject
    parent: OpenCall | None = None
    args: tuple = ()
    kwargs: dict[str, Any] = {}
    id = 0
    flags = 0
    site = 0
    key = 0
    start = 0
    execute = 0
    elements = 0
    function: Any = None
    cache: Any = None
    traced: Traced | None = None
    failed_trace = 0
    # The type and context of the last lookup that missed.
    request: tuple[Any, Any] | None = None
    tracing = False
    created_variables = False
    first_run: FirstRun | None = None
    # That of the graph which it runs.
    history = NOT_RUNNING
    compiled_until = 0


class Threads(_thread._local):
    """The current thread's innermost open call."""

    top: OpenCall | None = None
    track = 0

    def __init__(self, recording: Recording, foreign_tracks: dict[int, int], of_all: dict[int, dict[str, Any]]) -> None:
        # The attributes of every thread, by the id that the system gives it.
        self.of_all = of_all
        of_all[_thread.get_native_id()] = vars(self)
        self._recording = recording
        self._foreign_tracks = foreign_tracks
        thread = getattr(threading, "_active", {}).get(_thread.get_ident())
        # TensorFlow's own threads enter Python for py_function and generators, with new thread-locals each time.
        self.foreign = thread is None or type(thread).__name__ == "_DummyThread"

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
    """Finds the user's frames, fast enough to do so for every call and op."""

    def __init__(self, recording: Recording) -> None:
        self._sites = recording.sites
        self._library_files: set[str] = set()
        # By code and instruction. The code is kept, so that its id is never another's.
        self._known: dict[tuple[int, int], tuple[int, tuple[str, int, str] | None, CodeType]] = {}

    def innermost(self, frame: FrameType | None) -> int:
        while frame is not None:
            code = frame.f_code
            if code.co_filename not in self._library_files:
                site = (self._known.get((id(code), frame.f_lasti)) or self._learn(frame))[0]
                if site:
                    return site
            frame = frame.f_back
        return 0

    def stack(self, frame: FrameType | None, outermost: FrameType | None, callers: int) -> int:
        """The user's frames from `frame` out to `outermost`, as a site whose further callers are `callers`."""
        places = []
        while frame is not None and frame is not outermost:
            code = frame.f_code
            if code.co_filename not in self._library_files:
                place = (self._known.get((id(code), frame.f_lasti)) or self._learn(frame))[1]
                if place:
                    places.append(place)
            frame = frame.f_back
        for place in reversed(places):
            callers = self._sites.intern(*place, callers)
        return callers

    def _learn(self, frame: FrameType) -> tuple[int, tuple[str, int, str] | None, CodeType]:
        code = frame.f_code
        place = self._sites.locate(frame)
        if place is None and "__autograph_generated" not in code.co_filename:
            self._library_files.add(code.co_filename)
        known = self._known[id(code), frame.f_lasti] = (self._sites.intern(*place) if place else 0, place, code)
        return known
