"""The native programs, which are in bin/ beside this file."""

from __future__ import annotations

import os
import signal
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))


def path_of(program: str) -> str:
    return os.path.join(FOLDER, "bin", program)


def environment() -> dict[str, str]:
    """The engine was built for this environment's Python, wherever the wheel itself was built."""
    return {**os.environ, "TFSCOPE_ENGINE_PYTHON": sys.executable}


def main(program: str = "tfscope") -> None:
    """The `tfscope` command."""
    path = path_of(program)
    if not os.path.exists(path):
        sys.stderr.write(f"tfscope: this build has no {program}. Install Qt 6's headers, then install tfscope again.\n")
        sys.exit(125)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(path, [path, *sys.argv[1:]], environment())


def window() -> None:
    """The `tfscope-gui` command."""
    main("tfscope-gui")
