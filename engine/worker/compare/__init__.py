"""What `tfscope compare` needs beyond an ordinary run. docs/compare.md explains the method.

Its settings are `seed`, the same for every run; `function`, the name of a function to try; `modes`, those that are
being compared; and `mode`, this run's. With `values_of`, a function's id and the number of one of its calls, the run
only reports what that call computes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..recording import Refusal
from .digest import ResultDigests
from .replay import Replayer
from .seeding import SharedSeed
from .trial import Trial

if TYPE_CHECKING:
    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    modes = settings.get("modes", ["graph", "eager"])
    recording.observers.append(SharedSeed(settings["seed"]))
    if "values_of" in settings:
        from .call_values import CallValues

        recording.observers.append(CallValues(recording, *settings["values_of"]))
    else:
        recording.observers.append(ResultDigests(recording))
    if not recording.options.eager and "values_of" not in settings:
        recording.observers.append(Replayer(recording, "eager" in modes and settings.get("mode", "graph") == modes[0]))
    trial = Trial(recording, settings["function"]) if settings.get("function") else None
    if trial:
        trial.install()
    if "xla" in modes and not recording.options.eager:
        _switch_xla(recording, settings["mode"] == "xla", trial)


def _switch_xla(recording: Recording, on: bool, trial: Trial | None) -> None:
    if recording.options.backend == "embedded":
        raise Refusal(
            "the embedded engine has no XLA, so it cannot say whether XLA is worth it. Compare with --backend "
            "tensorflow and a --python that has TensorFlow (`tfscope doctor` lists them), or leave out the mode xla."
        )
    from .keras_switch import KerasSwitch
    from .xla_switch import XlaSwitch

    recording.observers.append(XlaSwitch(recording, on, trial.matches if trial else None))
    if not trial:
        KerasSwitch(recording, on).install()
