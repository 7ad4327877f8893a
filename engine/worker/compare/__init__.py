"""What `tfscope compare` needs beyond an ordinary run. docs/compare.md explains the method.

Its settings are `seed`, the same for both runs, and `function`: the name of a function to try as a tf.function.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .digest import ResultDigests
from .replay import Replayer
from .seeding import SharedSeed
from .trial import Trial

if TYPE_CHECKING:
    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    recording.observers += [SharedSeed(settings["seed"]), ResultDigests(recording)]
    if not recording.options.eager:
        recording.observers.append(Replayer(recording))
    if settings.get("function"):
        Trial(recording, settings["function"]).install()
