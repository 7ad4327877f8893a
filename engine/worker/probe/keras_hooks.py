"""What only Keras knows: where its layers are made, what its callbacks cost, and which models run eagerly."""

from __future__ import annotations

import _thread
import itertools
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .. import records
from ..observer import Observer
from ..wrapping import Attached, hide_frame, wrap
from .functions import KERAS_STEP_MAKERS

if TYPE_CHECKING:
    from ..recording import Recording
    from ..wrapping import Hook
    from .functions import Functions
    from .layers import Layers

# A callback is asked several times a step, and mostly does nothing.
SHORTEST_CALLBACK_NS = 20_000
MAX_EPOCHS = 2000
EPOCHS = itertools.count()
DISPATCHING = ("on_", "_on_", "_call_")


class KerasHooks(Observer):
    def __init__(self, recording: Recording, layers: Layers, functions: Functions) -> None:
        self._functions = functions
        self._recording = recording
        self._layers = layers
        self._hooked: set[str] = set()
        # For each model that `compile` told to run eagerly, that line.
        self._eager = Attached()

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self.keras_imported("keras")  # Up to 2.14, TensorFlow imports it.

    def keras_imported(self, package: str) -> None:
        keras = sys.modules.get(package)
        if package in self._hooked or not all(hasattr(keras, name) for name in ("Model", "layers", "callbacks")):
            return
        self._hooked.add(package)
        assert keras
        # Each constructor passes one of these. Keras inspects `__init__` itself, so that is left alone.
        for name in ("_initialize_tracker", "_set_dtype_policy"):
            _wrap_method(keras.layers.Layer, name, self._layers.hook_construction)
        _wrap_method(keras.callbacks.CallbackList, "__init__", self._hook_callback_list)
        _wrap_method(keras.Model, "compile", self._hook_compile)
        for maker in KERAS_STEP_MAKERS:
            _wrap_method(keras.Model, maker, self._hook_maker)

    def _after(self, original: Hook, act: Hook) -> Hook:
        def method(holder: Any, /, *args: Any, **kwargs: Any) -> Any:
            try:
                result = original(holder, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            if self._recording.active:
                try:
                    act(holder)
                except Exception as fault:
                    self._recording.fail(fault)
            return result

        return method

    def _hook_callback_list(self, original: Hook) -> Hook:
        def time_callbacks(holder: Any) -> None:
            holder.callbacks = TimedCallbacks(holder.callbacks).reporting_to(self._recording)

        return self._after(original, time_callbacks)

    def _hook_compile(self, original: Hook) -> Hook:
        def note_line(model: Any) -> None:
            self._eager.attach(model, self._recording.sites.innermost() if _runs_eagerly(model) else 0)

        return self._after(original, note_line)

    def _hook_maker(self, original: Hook) -> Hook:
        def report(model: Any) -> None:
            if self._recording.options.attached:
                self._functions.label_steps(model)
            if _runs_eagerly(model):
                site, compiled_at = self._recording.sites.innermost(), self._eager.get(id(model), 0)
                self._recording.observe("keras_eager", site=site, name=model.name, compiled_at=compiled_at)

        return self._after(original, report)


class TimedCallbacks(list):
    """Times each round of Keras's loops over its callbacks, so that the callbacks themselves stay untouched."""

    _recording: Recording | None = None
    _thread = 0

    def reporting_to(self, recording: Recording) -> TimedCallbacks:
        self._recording, self._thread = recording, _thread.get_ident()
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple:
        return list, (self[:],)

    def __iter__(self) -> Iterator[Any]:
        # What Keras runs on another thread holds up no step.
        occasion = sys._getframe(1).f_code.co_name
        if self._recording and self._thread == _thread.get_ident() and occasion.startswith(DISPATCHING):
            if occasion == "on_epoch_begin" and next(EPOCHS) < MAX_EPOCHS:
                self._recording.observe("epoch")
            return self._timed(self._recording)
        return super().__iter__()

    def _timed(self, recording: Recording) -> Iterator[Any]:
        for callback in super().__iter__():
            start = time.monotonic_ns()
            yield callback
            end = time.monotonic_ns()
            if end - start >= SHORTEST_CALLBACK_NS and recording.active:
                recording.phase(records.CALLBACK, start, end, site=_site_of(type(callback), recording))


def _site_of(kind: type, recording: Recording) -> int:
    """It bears the class's name, and the line of its first method if the class is the user's."""
    codes = (getattr(each, "__code__", None) for each in vars(kind).values())
    code = next((each for each in codes if each and recording.sites.is_user_file(each.co_filename)), None)
    file, line = (code.co_filename, code.co_firstlineno) if code else ("<keras>", 0)
    return recording.sites.intern(file, line, kind.__name__)


def _runs_eagerly(model: Any) -> bool:
    """The public property also follows `tf.config.run_functions_eagerly`."""
    return bool(vars(model).get("_run_eagerly"))


def _wrap_method(kind: type, name: str, hook: Hook) -> None:
    if owner := next((each for each in kind.__mro__ if name in vars(each)), None):
        wrap(owner, name, hook)
