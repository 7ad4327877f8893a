"""A recording of a stretch of a running program, behind `tfscope.record()`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from .children.joining import join
from .options import Options
from .recording import Recording
from .startup import install_observers
from .wrapping import undo_all


def begin(settings: str, own_folders: Iterable[str]) -> Recording:
    options = Options(settings)
    options.attached = True
    recording = join(options, 0, own_folders)
    try:
        main = getattr(sys.modules.get("__main__"), "__file__", None)
        if main and recording.sites.is_user_file(os.path.abspath(main)):
            recording.sites.send_file(os.path.abspath(main), main=True)
        install_observers(recording)
    except BaseException:
        end(recording)
        raise
    return recording


def end(recording: Recording) -> None:
    try:
        recording.finish()
    finally:
        undo_all()
        recording.gauge.close()
        os.close(recording.options.channel_fd)
