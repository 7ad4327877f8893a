"""`%%tfscope` and `%tfscope_open`, for a live kernel."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from ._cell_report import CellReport
from ._programs import environment, path_of
from ._recording import RecordingError, record


class CellFailed(Exception):
    """IPython has shown the exception itself."""


def register(shell: Any) -> None:
    sessions: list[str] = []

    def tfscope(line: str, cell: str) -> None:
        """Records the cell, and shows its findings, steps and graph. `%%tfscope -o FILE` keeps the session there."""
        words = shlex.split(line)
        if words and (len(words) != 2 or words[0] not in ("-o", "--output")):
            raise UsageError("%%tfscope takes only `-o FILE`.")
        recording = record(os.path.expanduser(words[1]) if words else None)
        try:
            with contextlib.suppress(CellFailed), recording:
                if not (succeeded := shell.run_cell(cell).success):
                    raise CellFailed
            sessions.append(recording.path)
            display(CellReport(recording, shell.compile.get_code_name(cell, cell, 0)))
        except RecordingError as error:
            raise UsageError(str(error)) from None
        if not succeeded:  # So that Run All stops here.
            raise UsageError("the cell failed, as shown above. The report is of what it had done by then.")

    def tfscope_open(line: str) -> None:
        """Opens a session in tfscope's window, on the kernel's machine. By default it is the latest cell's."""
        paths = shlex.split(line) or sessions[-1:]
        if not paths:
            raise UsageError("no cell has been recorded yet. Run one with %%tfscope, or name a session.")
        has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
        if not (has_display and os.path.exists(path_of("tfscope-gui"))):
            raise UsageError(
                f"the kernel's machine has no window to show. Copy {paths[0]} to yours, and open it there."
            )
        command = [path_of("tfscope-gui"), os.path.abspath(paths[0])]
        subprocess.Popen(command, env=environment(), stdin=subprocess.DEVNULL, start_new_session=True)

    shell.register_magic_function(tfscope, "cell")
    shell.register_magic_function(tfscope_open, "line")
