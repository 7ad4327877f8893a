"""What a run shows along the way that bears on the exception that ends it, and the facts that are made of both.

Every run imports this module, so the rest of the package waits until something has failed.
"""

from __future__ import annotations

from ..errors import MAX_MESSAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from ..recording import Recording
    from ..sites import Place


MAX_FAILED_GRAPHS = 16


class CallbackFailure:
    """An exception in Python that a running graph called. What comes out of the graph has only its text."""

    def __init__(self, classes: set[str], text: str, places: list[Place]) -> None:
        self.classes = classes
        self.text = text
        self.places = places


class Evidence:
    """What a run has shown so far that bears on an exception."""

    def __init__(self) -> None:
        # Set by a backend that cannot mark its exceptions as it raises them.
        self.mark: Callable[[Any], None] = lambda error: None
        # The code of the user's functions that AutoGraph failed to convert.
        self.given_up: set[CodeType] = set()
        self.last_callback: CallbackFailure | None = None
        self._finished_names: set[str] = set()
        self._failed_graphs: list[Any] = []
        # The user's (file, line) pairs, outermost first, that led to each trace that is inside no other.
        self.entries: set[tuple[tuple[str, int], ...]] = set()

    def callback_behind(self, error: BaseException) -> CallbackFailure | None:
        """The latest failure of a callback, if this is the op's error that carries its text."""
        callback = self.last_callback
        is_carried = callback and hasattr(error, "error_code") and callback.text.partition("\n")[0] in str(error)
        return callback if is_carried else None

    def trace_ended(self, graph: Any, failed: bool) -> None:
        if failed:
            self._failed_graphs = [*self._failed_graphs[1 - MAX_FAILED_GRAPHS :], graph]
        else:
            self._finished_names.add(graph.name)  # Holding the graph would keep what it captured alive.

    def has_finished(self, graph: Any) -> bool:
        """Whether a graph, or one around it, is that of a trace that was complete before the exception."""
        while graph is not None and all(graph is not each for each in self._failed_graphs):
            if getattr(graph, "name", "") in self._finished_names:
                return True
            graph = getattr(graph, "outer_graph", None)
        return False

    def inside_trace(self, places: list[Place]) -> list[Place]:
        """A node's stack, without the callers of its trace. Empty if it was made in no trace that we saw."""
        lines = tuple(place[:2] for place in places)
        return next((places[count:] for count in range(len(places), -1, -1) if lines[:count] in self.entries), [])


def note_conversion_failure(code: CodeType, recording: Recording) -> None:
    """AutoGraph has given up on a function, which now runs as plain Python."""
    evidence, sites, trace = recording.evidence, recording.sites, recording.current_trace()
    if code in evidence.given_up or not sites.is_user_file(code.co_filename):
        return
    evidence.given_up.add(code)
    from .syntax import obstacle_in

    if trace and (found := obstacle_in(sites, code)):
        site = sites.intern(code.co_filename, found[1], code.co_name)
        recording.observe("not_converted", trace=trace.id, site=site, obstacle=found[0])


def note_callback_failure(error: BaseException, recording: Recording) -> None:
    # StopIteration is how a generator's dataset ends.
    if recording.active and not isinstance(error, (StopIteration, RecursionError)):
        from .rules import describe_callback

        recording.evidence.last_callback = describe_callback(error, recording.sites)


def report_explanation(error: BaseException, recording: Recording) -> None:
    """Of the exception that ends the script."""
    if not (recording.active and isinstance(error, Exception)):
        return
    sites = recording.sites
    try:
        from .rules import explain

        found = explain(error, sites, recording.evidence)
    except Exception as fault:
        recording.notice(f"A fault in tfscope ({fault!r}) kept it from explaining the script's {type(error).__name__}.")
        return
    recording.observe(
        "error_explained",
        site=sites.intern(*found.culprit) if found.culprit else 0,
        rule=found.rule,
        subject=found.subject,
        node=sites.chain(found.node_places),
        own_message=found.own_message[:MAX_MESSAGE],
        under_keras=found.under_keras,
    )
