"""Decides which callables are converted, and keeps their conversions."""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType
from typing import Any, Callable

from tensorflow._impl.native import engine

from . import failures
from .builtin_overloads import OVERLOADS
from .conversion import Conversion
from .syntax import OPERATORS, UnsupportedSyntaxError

# Each is told (original, converted, generated source) whenever a converted function is about to run.
listeners: list[Callable[[FunctionType, FunctionType, str], None]] = []

_LIBRARIES = {"tensorflow", "tfscope_worker", "keras", "numpy", "pandas", "matplotlib", "scipy", "PIL", "absl"}
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SUSPENDS = 0x20 | 0x80 | 0x200  # Generators, coroutines and asynchronous generators.

# By the id of the code object, which is kept so that the id stays its own. Equal code from two files must not mix.
_conversions: dict[int, tuple[CodeType, Conversion | None]] = {}


class _Status(threading.local):
    enabled = True


_status = _Status()


class disabled:
    """Within it nothing more is converted, until another tf.function turns conversion on again."""

    def __enter__(self) -> None:
        self._was_enabled, _status.enabled = _status.enabled, False

    def __exit__(self, *exception: object) -> None:
        _status.enabled = self._was_enabled


def call(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Runs the body of a tf.function."""
    was_enabled, _status.enabled = _status.enabled, True
    try:
        converted = converted_call(function)
        try:
            return converted(*args, **kwargs)
        except Exception as error:
            replacement = None if converted is function else failures.as_tensorflow_raises(error)
            if replacement is None:
                raise
            raise replacement.with_traceback(error.__traceback__) from None
    finally:
        _status.enabled = was_enabled


def call_if_enabled(function: Callable[..., Any], *args: Any) -> Any:
    """For a function that the user hands to the library, such as that of `map_fn`."""
    return call(function, args, {}) if _status.enabled else function(*args)


def converted_call(callee: Any) -> Any:
    """What generated code calls in place of `callee`."""
    kind = type(callee)
    if kind is FunctionType:
        return _converted_function(callee)
    if kind is BuiltinFunctionType or kind is type:
        return OVERLOADS.get(id(callee), callee)
    if kind is MethodType:
        converted = converted_call(callee.__func__)
        return callee if converted is callee.__func__ else MethodType(converted, callee.__self__)
    if kind is functools.partial:
        return functools.partial(converted_call(callee.func), *callee.args, **callee.keywords)
    if not isinstance(callee, type):  # Constructors are never converted.
        for base in kind.__mro__:
            method = base.__dict__.get("__call__")
            if method is not None:
                converted = _converted_function(method) if type(method) is FunctionType else method
                return callee if converted is method else MethodType(converted, callee)
    return callee


def convert(function: FunctionType) -> Conversion:
    from . import operators  # They call back into this module.

    return Conversion(function, operators)


def _converted_function(function: FunctionType) -> FunctionType:
    code = function.__code__
    entry = _conversions.get(id(code))
    if entry is None:
        if not _status.enabled:
            return function
        entry = _conversions[id(code)] = (code, _try_to_convert(function))
    conversion = entry[1]
    if conversion is None or not _status.enabled:
        return function
    converted = conversion.bind(function)
    for listener in listeners:
        listener(function, converted, conversion.source)
    return converted


def _try_to_convert(function: FunctionType) -> Conversion | None:
    code = function.__code__
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    is_standard = code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen ")) and "-packages" not in code.co_filename
    is_generated = code.co_filename == "<string>"  # Such as the methods of a dataclass.
    if package in _LIBRARIES or is_standard or is_generated or code.co_flags & _SUSPENDS:
        return None
    if OPERATORS in code.co_freevars:  # It was converted with the function around it.
        return None
    try:
        return convert(function)
    except UnsupportedSyntaxError as reason:
        if engine.recorder is not None:
            engine.recorder.conversion_failed(code)
        where = f"{code.co_filename}:{code.co_firstlineno}"
        print(f"WARNING: AutoGraph leaves {code.co_name} ({where}) unconverted, because {reason}.", file=sys.stderr)
        return None
