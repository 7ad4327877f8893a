"""tf.GradientTape."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from typing import Any

from tensorflow._impl.exports import ROOT as tf
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from . import nest
from .tracing import graph_input
from .variables import Variable, variable_of


@export("UnconnectedGradients")
class UnconnectedGradients(enum.Enum):
    NONE = "none"
    ZERO = "zero"


def _differentiated(value: Any, role: str, kind: type[Exception]) -> Any:
    if not isinstance(value, (engine.Tensor, Variable)):
        raise kind(f"{role} must be a tensor or variable, not {type(value).__name__}")
    return graph_input(value)


@export("GradientTape", "autodiff.GradientTape")
class GradientTape:
    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._watch_accessed_variables = watch_accessed_variables
        self._tape: Any = None
        self._recording = False
        self._watched_variables: tuple[Variable, ...] = ()

    def __enter__(self) -> GradientTape:
        if self._recording:
            raise ValueError("this tape is recording already")
        if self._tape is None:
            self._tape = engine.Tape(self._watch_accessed_variables)
        self._tape.start()
        self._recording = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._recording:
            self._tape.stop()
            self._recording = False

    def watch(self, tensor: Any) -> None:
        if self._tape is None:
            raise ValueError("a tape can watch tensors only once it has been entered")
        for leaf in nest.flatten(tensor, expand_composites=True):
            self._tape.watch(_differentiated(leaf, "what a tape watches", ValueError))

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        if self._tape is None or not self._recording:
            raise RuntimeError("this tape is not recording")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        if not self._recording:
            raise ValueError("this tape is not recording")
        self.__exit__()
        self._tape = None
        self.__enter__()

    def watched_variables(self) -> tuple[Variable, ...]:
        if self._tape is not None:
            handles = sorted(self._tape.watched_resources(), key=lambda handle: handle._id)
            self._watched_variables = tuple(v for v in map(variable_of, handles) if v is not None)
        return self._watched_variables

    def _take(self) -> Any:
        """The native tape, for one question. A tape that is not persistent has none afterwards."""
        tape = self._tape
        if tape is None:
            raise RuntimeError(
                "this tape has been used up, or never entered. To ask more than once, give persistent=True"
            )
        if not self._persistent:
            self.__exit__()
            self.watched_variables()
            self._tape = None
        return tape

    def _target(self, value: Any) -> Any:
        if isinstance(value, Variable) and self._tape is not None and not self._recording:
            with self:
                return value.value()
        if value is None:
            raise TypeError("the target of a gradient cannot be None")
        return value if isinstance(value, engine.Tensor) else engine.convert_to_tensor(value)

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        fills = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        targets = [self._target(leaf) for leaf in nest.flatten(target, expand_composites=True)]
        flat = nest.flatten(sources)
        handles = [_differentiated(source, "the source of a gradient", AttributeError) for source in flat]
        upstream = () if output_gradients is None else nest.flatten(output_gradients)
        gradients = self._take().gradient(targets, upstream, handles, not self._persistent)
        if fills:
            gradients = [tf.zeros_like(s) if g is None else g for s, g in zip(flat, gradients)]
        return nest.pack_sequence_as(sources, gradients)

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        from tensorflow._impl.extras.jacobians import jacobian

        fills = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        target = self._target(target)
        return nest.pack_sequence_as(sources, jacobian(self._take(), target, nest.flatten(sources), fills))

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        from tensorflow._impl.extras.jacobians import batch_jacobian

        target = self._target(target)
        return batch_jacobian(self._take(), target, source)
