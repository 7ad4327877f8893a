"""tf.py_function and tf.numpy_function: ops that call Python each time they run."""

from __future__ import annotations

import functools
import itertools
import threading
from typing import Any, Callable

import numpy as np

import tensorflow as tf
from tensorflow._impl import autograph
from tensorflow._impl.core.api import (
    TensorSpec,
    convert_to_tensor,
    dtypes,
    errors,
    executing_eagerly,
    nest,
    op,
)
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.native import engine

_UNKNOWN = 2
_STATUS_CODES = {ValueError: 3, TypeError: 3, MemoryError: 8, StopIteration: 11, NotImplementedError: 12}

_tokens = itertools.count()


class _Callback:
    """What the op's kernel calls. It turns an exception into a status, since the op may run on any thread."""

    def __init__(self, run: Callable[[list[Any]], list[Any]]) -> None:
        self._run = run

    def __call__(self, inputs: list[Any]) -> list[Any] | tuple[int, str]:
        try:
            return self._run(inputs)
        except BaseException as error:
            if not isinstance(error, Exception) and threading.current_thread() is threading.main_thread():
                raise
            if engine.recorder is not None:
                engine.recorder.callback_failed(error)
            codes = (code for kind, code in _STATUS_CODES.items() if isinstance(error, kind))
            code = error.error_code if isinstance(error, errors.OpError) else next(codes, _UNKNOWN)
            return code or _UNKNOWN, f"{type(error).__name__}: {error}{_raised_at(error)}"


def _raised_at(error: BaseException) -> str:
    place, entry = "", error.__traceback__
    while entry:
        if not entry.tb_frame.f_globals.get("__name__", "").startswith("tensorflow"):
            place = f" ({entry.tb_frame.f_code.co_filename}:{entry.tb_lineno})"
        entry = entry.tb_next
    return place


class _EagerCallback(_Callback):
    """Runs the function under a tape, and keeps the latest run for the gradient."""

    def __init__(self, function: Callable[..., Any], output_types: list[Any]) -> None:
        super().__init__(self._record)
        self._function = function
        self._output_types = output_types

    def _record(self, inputs: list[Any]) -> list[Any]:
        with tf.GradientTape(watch_accessed_variables=False) as tape, autograph.disabled():
            tape.watch([tensor for tensor in inputs if tensor.dtype.is_floating])
            result = self._function(*inputs)
            values = [] if result is None else result if isinstance(result, (list, tuple)) else [result]
            # As in TensorFlow, a list is always a list of results, and those beyond Tout are dropped.
            values = [convert_to_tensor(value, dtype) for value, dtype in zip(values, self._output_types)]
        self._latest = (tape, inputs, values)
        return values

    def backward(self) -> _Callback:
        def differentiate(upstream: list[Any]) -> list[Any]:
            tape, inputs, outputs = self._latest
            gradients = tape.gradient(outputs, inputs, output_gradients=upstream)
            return [tf.zeros_like(tensor) if grad is None else grad for tensor, grad in zip(inputs, gradients)]

        return _Callback(differentiate)


def _output_types(tout: Any) -> list[Any]:
    specs = tout if isinstance(tout, (list, tuple)) else [tout]
    if any(isinstance(spec, tf.TypeSpec) and not isinstance(spec, TensorSpec) for spec in specs):
        raise unsupported("a composite value as the result of tf.py_function")
    return [dtypes.as_dtype(spec.dtype if isinstance(spec, TensorSpec) else spec) for spec in specs]


def _add_callback(kind: str, callback: _Callback, inputs: Any, tout: Any, name: str | None) -> Any:
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"inp must be a list of tensors, not {type(inputs).__name__}.")
    attrs = {"token": f"pyfunc_{next(_tokens)}", "callback": callback, "Tout": _output_types(tout)}
    outputs = op(kind, list(inputs), name=name, **attrs)
    return outputs if isinstance(tout, (list, tuple)) else outputs[0]


def _decorator(api: Callable[..., Any], func: Any, tout: Any, **options: Any) -> Any:
    if tout is None:
        raise TypeError("Tout is needed: the dtype of each result.")
    if func is None:
        return functools.partial(api, Tout=tout, **options)
    return functools.wraps(func)(lambda *inputs: api(func, inputs, tout, **options))


@export("py_function")
def py_function(func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None) -> Any:
    if func is None or inp is None or Tout is None:
        return _decorator(py_function, func, Tout, name=name)
    return _add_callback("EagerPyFunc", _EagerCallback(func, _output_types(Tout)), inp, Tout, name)


@export("numpy_function")
def numpy_function(
    func: Any = None, inp: Any = None, Tout: Any = None, stateful: bool = True, name: str | None = None
) -> Any:
    if func is None or inp is None or Tout is None:
        return _decorator(numpy_function, func, Tout, stateful=stateful, name=name)
    if executing_eagerly():
        result = func(*[np.array(value) for value in inp])
        tensors = [None if value is None else convert_to_tensor(value) for value in nest.flatten(result)]
        return tensors[0] if len(tensors) == 1 else tensors

    def run(inputs: list[Any]) -> list[Any]:
        result = func(*[tensor.numpy() for tensor in inputs])
        values = [] if result is None else result if isinstance(result, (list, tuple)) else [result]
        return [convert_to_tensor(value if isinstance(value, (bytes, str)) else np.asarray(value)) for value in values]

    return _add_callback("PyFunc" if stateful else "PyFuncStateless", _Callback(run), inp, Tout, name)
