"""Watches what the user's Python does while it is traced, and whether what it read is still true at later calls.

It reports the facts of docs/contributors/session.md, and engine/analysis/findings judges them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    from .gradients import Gradients
    from .pipelines import Pipelines
    from .seeds import SeedArguments
    from .variables import VariableWatch
    from .watcher import Watcher

    watcher = Watcher(recording)
    recording.observers += [watcher, Pipelines(recording, watcher.pass_begins), VariableWatch(recording)]
    recording.observers += [Gradients(recording), SeedArguments(recording)]
