"""The wheel's `tfscope` command. The native programs are in bin/, beside this file."""

from __future__ import annotations

import os
import signal
import sys


def main(program: str = "tfscope") -> None:
    path = os.path.join(os.path.dirname(__file__), "bin", program)
    if not os.path.exists(path):
        sys.stderr.write(f"tfscope: this build has no {program}. Install Qt 6's headers, then install tfscope again.\n")
        sys.exit(125)
    # The engine was built for this environment's Python, wherever the wheel itself was built.
    os.environ["TFSCOPE_ENGINE_PYTHON"] = sys.executable
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(path, [path, *sys.argv[1:]])


def window() -> None:
    main("tfscope-gui")
