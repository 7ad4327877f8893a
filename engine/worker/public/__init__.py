"""Inspects and profiles `tf.function`. Importing this package does not import TensorFlow.

    with tfscope.record() as recording:
        model.fit(x, y)
    print(recording.report()["findings"])

In Jupyter, `%load_ext tfscope` gives the cell magic `%%tfscope`. With pytest, use `--tfscope`.
"""

from __future__ import annotations

from typing import Any

from ._programs import main, window
from ._recording import Recording, RecordingError, record

__all__ = ["Recording", "RecordingError", "main", "record", "window"]


def load_ipython_extension(shell: Any) -> None:
    from ._magic import register

    register(shell)
