"""Turns XLA on or off for Keras models, as `compile(jit_compile=...)` does. Keras knows what of a step to compile."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from ..wrapping import Attached, wrap
from .imports import after_import

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook

# Where the steps are made, in Keras 3, Keras 2 and tf_keras. The class that does it has had several names.
TRAINERS = ("keras.src.backend.tensorflow.trainer", "keras.src.engine.training", "tf_keras.src.engine.training")
MAKERS = ("make_train_function", "make_test_function", "make_predict_function")


class KerasSwitch:
    def __init__(self, recording: Recording, on: bool) -> None:
        self._recording = recording
        self._on = on
        self._reported = Attached()

    def install(self) -> None:
        for module in TRAINERS:
            after_import(module, self._hook_trainer)

    def _hook_trainer(self, module: Any) -> None:
        for trainer in {each for each in vars(module).values() if isinstance(each, type)}:
            for maker in MAKERS:
                if maker in vars(trainer):
                    wrap(trainer, maker, self._hook_maker)

    def _hook_maker(self, original: Hook) -> Hook:
        def make_step(model: Any, /, *args: Any, **kwargs: Any) -> Any:
            try:
                self._switch(model)
            except Exception as fault:
                self._recording.fail(fault)
            return original(model, *args, **kwargs)

        return make_step

    def _switch(self, model: Any) -> None:
        if model.run_eagerly:
            return
        written = bool(model.jit_compile)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Where Keras declines, the report says so.
            model.jit_compile = self._on
        if self._on and id(model) not in self._reported:
            self._reported.attach(model, True)
            layers = {type(layer).__name__ for layer in model._flatten_layers() if not _supports_xla(layer)}
            self._recording.observe(
                "xla_model", name=model.name, written=written, declined=not model.jit_compile, layers=sorted(layers)
            )


def _supports_xla(layer: Any) -> bool:
    return bool(getattr(layer, "supports_jit", True))
