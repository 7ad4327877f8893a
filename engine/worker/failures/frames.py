"""The frames of an exception, and the earlier exceptions that libraries turned into it."""

from __future__ import annotations

import collections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, TracebackType

    from ..sites import Place, Sites

KERAS = ("keras", "tf_keras")


def entries_of(error: BaseException) -> list[TracebackType]:
    entries = []
    entry = error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def name_of(frame: FrameType) -> tuple[str, str]:
    """The last part of its module's name, and its function's."""
    return module_of(frame).rpartition(".")[2], frame.f_code.co_name


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    """The frame and its callers. Unlike a traceback, which libraries filter, it leaves none out."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def is_converted(frame: FrameType) -> bool:
    """Whether it runs code that AutoGraph wrote."""
    return "ag__" in frame.f_code.co_freevars


class Raised:
    """One exception, with its traceback cut at the user's innermost frame."""

    def __init__(self, error: BaseException, sites: Sites) -> None:
        self.error = error
        self.entries = entries_of(error)
        places = [sites.locate(entry.tb_frame, entry.tb_lineno) for entry in self.entries]
        counts = collections.Counter(filter(None, places))
        if counts and any(isinstance(each, RecursionError) for each in (error, error.__context__)):
            # Where the limit is met is chance. The line that recurs is to blame.
            recurring = max(reversed(counts), key=counts.__getitem__)
            places = places[: len(places) - places[::-1].index(recurring)]
        self.places = [place for place in places if place]
        last = max((index for index, place in enumerate(places) if place), default=-1)
        self.user: TracebackType | None = self.entries[last] if self.places else None
        self.library_frames = [entry.tb_frame for entry in self.entries[last + 1 :]]


def translations(error: BaseException, sites: Sites) -> list[Raised]:
    """The exception, then the one that a library caught in order to raise it, and so on."""
    chain = [Raised(error, sites)]
    while (context := chain[-1].error.__context__) is not None and all(context is not each.error for each in chain):
        earlier = Raised(context, sites)
        if not earlier.entries or not _is_translation(chain[-1], earlier, sites):
            break
        chain.append(earlier)
    return chain


def _is_translation(later: Raised, earlier: Raised, sites: Sites) -> bool:
    catcher = earlier.entries[0].tb_frame
    # One that is raised for a rule has its own place, whatever symptom led to it.
    is_complete = later.error.__cause__ is earlier.error and hasattr(later.error, "_tfscope_rule")
    if is_complete or sites.locate(catcher, earlier.entries[0].tb_lineno):
        return False
    # A handler that falls back on the user's code, as AutoGraph's does, meets a new error there.
    if later.user is None or any(entry.tb_frame is later.user.tb_frame for entry in earlier.entries):
        return True
    return all(frame is not catcher for frame in outwards(later.user.tb_frame))


def user_places(chain: list[Raised]) -> list[Place]:
    """Outermost first. A library that raises anew leaves the frames inside it with the earlier exception."""
    places = list(chain[0].places)
    for earlier in chain[1:]:
        known = {place[:2] for place in places}
        places += [place for place in earlier.places if place[:2] not in known]
    return places


def original_of(chain: list[Raised]) -> Raised:
    """The exception as it was before AutoGraph or Keras wrapped it in a message of their own."""
    original = chain[0]
    for earlier in chain[1:]:
        if earlier.user is not None or _only_adds_context(earlier.entries[0].tb_frame):
            original = earlier
    return original


def _only_adds_context(catcher: FrameType) -> bool:
    return name_of(catcher)[1] == "autograph_handler" or (
        package_of(catcher) in KERAS and name_of(catcher)[1] in ("error_handler", "__call__", "compute_output_spec")
    )
