"""Starts a recording in a process that the recorder did not start itself."""

from __future__ import annotations

import atexit
import os
import sys

from ..options import Options
from ..recording import Recording, Refusal
from ..startup import include_packages, install_observers, load_engine
from .rings import make_ring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def join(options: Options, parent: int, own_folders: Iterable[str] = ()) -> Recording:
    """Raises OSError if the ring cannot be made."""
    options.channel_fd = make_ring(options, parent, is_fork=False)
    recording = Recording(options, own_folders)
    recording.is_child = bool(parent)
    return recording


def join_as_child(settings: str, parent: int) -> None:
    options = Options(settings)
    if options.backend == "embedded" and load_engine(options):
        return  # Another Python, which keeps the TensorFlow that it has.
    try:
        recording = join(options, parent)
    except OSError:  # The recorder has gone, or the disk is full. If it is there, it finds this process by itself.
        return
    try:
        include_packages(recording)
    except Refusal:
        pass  # This is another environment than the script's.
    for folder in options.user_roots:
        recording.sites.add_user_root(folder)
    atexit.register(recording.finish)
    install_observers(recording, name_of_this_child())


def name_of_this_child() -> str:
    processes = sys.modules.get("multiprocessing.process")
    name = processes.current_process().name if processes else "MainProcess"
    return name if name != "MainProcess" else os.path.basename(sys.argv[0]) if sys.argv and sys.argv[0] else "python"
