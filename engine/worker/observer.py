"""How features follow a run, whichever backend it is on."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would add to the start of every run.
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

NEVER = 2**62


class FunctionObject:
    """One tf.function object. It holds neither that object nor its Python function."""

    __slots__ = ("__dict__", "__weakref__", "id")

    def __init__(self, id: int, function: int, name: str, library: bool, role: str) -> None:
        self.id = id
        self.function = function
        self.name = name
        self.library = library
        self.role = role
        self.keras_step = ""
        # A weak reference to the tf.function object, set once a result has been reported.
        self.callable: Callable[[], Any] | None = None


class Trace:
    """One run of a body under tracing. `body`, `arguments` and `graph` are dropped when it ends."""

    __slots__ = ("__dict__", "__weakref__", "id", "reuse_due_ns", "tripwire")

    def __init__(self, id: int, owner: FunctionObject, reason: str, parent: Trace | None) -> None:
        self.id = id
        self.owner = owner
        self.reason = reason
        self.parent = parent
        self.failed = False
        # The callable that was given to tf.function, bound to its instance if it is a method.
        self.body: Any = None
        # The Python values among the arguments, by parameter name, where the backend has them.
        self.arguments: dict[str, Any] = {}
        # The tf.Graph being built, where the backend has it.
        self.graph: Any = None
        # For features, each under its own name.
        self.notes: dict[str, Any] = {}
        # From this time on, a cached call is worth `trace_reused`.
        self.reuse_due_ns = 0
        # So is any call for which `native.has_tripped`. watch/tripwire.py makes it.
        self.tripwire: tuple[bytes, tuple[Any, ...], int] | None = None
        self.own_ns = 0  # What tfscope has spent inside it so far.


class Observer:
    """A feature overrides the hooks it needs. They run on the script's thread; an exception ends the recording."""

    # Backends report nodes, which is slow, only if some observer asks.
    wants_nodes = False
    # Likewise for the results of calls.
    wants_results = False
    # And for `about_to_change`, for which every statement of every trace has to be looked into.
    wants_changes = False

    def installed(self) -> None:
        """The backend and all features are in place."""

    def tensorflow_imported(self, tensorflow: Any) -> None:
        """The script's `import tensorflow` has finished."""

    def keras_imported(self, package: str) -> None:
        """Likewise for `keras` or `tf_keras`. TensorFlow only."""

    def datasets_defined(self, dataset_class: Any) -> None:
        """tf.data.Dataset exists. The embedded engine loads it only when it is asked for."""

    def seed_read(self) -> None:
        """A random op that is being made takes the global seed."""

    def seed_changing(self, old: Any, new: Any) -> None:
        """The global seed is about to be set."""

    def function_found(self, function: Any, body: Any, origin: str) -> None:
        """A tf.function object is about to be reported, with the settings that it has afterwards. TensorFlow only."""

    def call_compiled(self, call: int) -> None:
        """XLA has compiled for a call that is yet to return. This one may run on any thread."""

    def trace_started(self, trace: Trace) -> None:
        """The body is about to run."""

    def node_added(self, trace: Trace, operation: Any, frame: FrameType | None) -> None:
        """A tf.Operation was added to the trace's graph or to a body inside it, by code running in `frame`."""

    def code_converted(self, original: Any, converted: Any, source: Callable[[], str]) -> None:
        """AutoGraph is about to run `converted` in place of `original`. Sites.locate maps its frames back."""

    def about_to_change(self, name: str, value: Callable[[], Any]) -> None:
        """The statement that is about to run stores to `name`, or changes it in place. `value` looks at it."""

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        """The body has returned or raised."""

    def trace_reused(self, trace: Trace, call: int, now_ns: int, arguments: Any) -> int:
        """A cached call is about to run the trace. Returns the time before which this observer need not hear again."""
        return NEVER

    def call_returned(self, owner: FunctionObject, call: int, args: Any, kwargs: Any, result: Any) -> bool:
        """A call that was not nested has returned. False means that no more are wanted of this object."""
        return False

    def ticked(self, now_ns: int, place: tuple[str, int, str] | None) -> None:
        """On the sampler's thread, with the main thread's line. That is None in an import, a trace or a pause."""

    def roots_changed(self) -> None:
        """More folders count as the user's."""

    def flush(self) -> None:
        """The process may be killed in a moment."""

    def forking(self) -> None:
        """The process is about to fork."""

    def forked(self, had_started: bool) -> None:
        """In a fork, which has no other thread, and whose parent reports all that was gathered so far."""

    def woken(self) -> None:
        """That fork has begun to use TensorFlow."""

    def script_ended(self, error: BaseException | None) -> None:
        """The last chance to observe."""

    def recording_stopped(self) -> None:
        """The backend no longer records, so functions can be called unobserved. `emit` still works."""
