"""Runs a Jupyter notebook's code cells in order, as one file whose lines are those of the cells, end to end."""

from __future__ import annotations

import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from .cells import Notebook, read_cells

if TYPE_CHECKING:
    from types import ModuleType

    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    """As a feature it only carries `shell`, which `run` reads."""


def run(path: str, recording: Recording, main: ModuleType) -> None:
    runs_shell = recording.options.features.get("notebook", {}).get("shell", False)
    has_ipython = importlib.util.find_spec("IPython") is not None
    try:
        cells = read_cells(path)
    except (OSError, ValueError) as error:
        _refuse(recording, f"cannot run {path}: {error}. Open it in Jupyter and save it again.")
    if runs_shell and not has_ipython:
        _refuse(recording, f"--shell needs IPython. Install it with `{sys.executable} -m pip install ipython`.")
    recording.emit("started")
    notebook = Notebook(path, cells, recording)
    sys.excepthook = lambda kind, error, stack: notebook.print_error(error)
    if has_ipython:
        from .ipython import run_with_ipython

        run_with_ipython(notebook, main, runs_shell)
    else:
        from .plain import run_plainly

        run_plainly(notebook, main)


def _refuse(recording: Recording, text: str) -> None:
    recording.emit("refusal", text=text)
    sys.exit(125)
