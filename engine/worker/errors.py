"""Exceptions as the protocol reports them, and as the user would see them without us."""

from __future__ import annotations

import os

from .failures.frames import entries_of, translations, user_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

    from .sites import Place, Sites

WORKER_FOLDER = os.path.dirname(os.path.dirname(__file__))
# TensorFlow hides its own frames from a traceback, and so does the stand-in, unless this variable is set.
STANDIN_FOLDER = os.path.join(os.path.dirname(WORKER_FOLDER), "standin")
HIDDEN = (WORKER_FOLDER,) if os.environ.get("TFSCOPE_FULL_TRACEBACK") else (WORKER_FOLDER, STANDIN_FOLDER)
MAX_MESSAGE = 20_000


def hide_worker_frames(error: BaseException) -> None:
    hide_frames(error, HIDDEN)


def hide_frames(error: BaseException, folders: tuple[str, ...]) -> None:
    """Takes the frames of these folders out of the tracebacks of an exception and of those chained to it."""
    seen = set()
    pending: list[BaseException | None] = [error]
    while pending:
        current = pending.pop()
        if current is None or id(current) in seen:
            continue
        seen.add(id(current))
        rest: TracebackType | None = None
        for entry in reversed(entries_of(current)):
            if not entry.tb_frame.f_code.co_filename.startswith(folders):
                entry.tb_next = rest
                rest = entry
        current.__traceback__ = rest
        pending += [current.__cause__, current.__context__]
        if any(kind.__name__ == "BaseExceptionGroup" for kind in type(current).__mro__):
            pending += current.exceptions  # type: ignore[attr-defined]


def hide_frames_in_threads() -> None:
    import threading

    report = threading.excepthook

    def report_without_ours(failure: Any) -> None:
        if failure.exc_value is not None:
            hide_worker_frames(failure.exc_value)
            failure = type(failure)((*failure[:2], failure.exc_value.__traceback__, failure.thread))
        report(failure)

    threading.excepthook = report_without_ours


def describe_error(error: BaseException, sites: Sites) -> dict[str, Any]:
    import traceback

    frames = _user_frames(error, sites)
    for file, _, _ in frames:
        sites.send_file(file)
    file, line, _ = frames[-1] if frames else ("", 0, "")
    summary = traceback.TracebackException.from_exception(error)
    pending = [summary]
    while pending:
        link = pending.pop()
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(HIDDEN)]
        pending += filter(None, [link.__cause__, link.__context__, *(getattr(link, "exceptions", None) or ())])
    message = str(error.msg) if isinstance(error, SyntaxError) else str(summary)
    return {
        "type": type(error).__name__,
        "message": message[:MAX_MESSAGE],
        "file": file,
        "line": line,
        "traceback": "".join(summary.format())[-MAX_MESSAGE:],
        "frames": frames,
        "missing_name": str(getattr(error, "missing_name", "")),
    }


def _user_frames(error: BaseException, sites: Sites) -> list[Place]:
    frames = user_places(translations(error, sites))
    if isinstance(error, SyntaxError) and error.filename and sites.is_user_file(error.filename):
        frames.append((error.filename, error.lineno or 0, "<module>"))
    return frames
