"""tf.autograph."""

from __future__ import annotations

import enum
import functools
from types import FunctionType
from typing import Any, Callable

from tensorflow._impl.exports import export, unsupported

from .calls import convert, disabled
from .conversion import Conversion
from .syntax import UnsupportedSyntaxError


@export("autograph.experimental.Feature")
class Feature(enum.Enum):
    """Optional conversions. The embedded engine offers none of them."""

    ALL = "ALL"
    AUTO_CONTROL_DEPS = "AUTO_CONTROL_DEPS"
    ASSERT_STATEMENTS = "ASSERT_STATEMENTS"
    BUILTIN_FUNCTIONS = "BUILTIN_FUNCTIONS"
    EQUALITY_OPERATORS = "EQUALITY_OPERATORS"
    LISTS = "LISTS"
    NAME_SCOPES = "NAME_SCOPES"


class ConversionError(Exception):
    pass


def _conversion_of(entity: Any, features: Any) -> tuple[FunctionType, Conversion]:
    if features:
        raise unsupported("tf.autograph's experimental_optional_features")
    function = getattr(entity, "__func__", entity)
    if not isinstance(function, FunctionType):
        raise ConversionError("Only a Python function can be converted. For a tf.function, pass its python_function.")
    try:
        return function, convert(function)
    except UnsupportedSyntaxError as reason:
        raise ConversionError(f"{function.__name__} cannot be converted, because {reason}.") from reason


@export("autograph.to_code")
def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    return _conversion_of(entity, experimental_optional_features)[1].source


@export("autograph.to_graph")
def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Callable[..., Any]:
    function, conversion = _conversion_of(entity, experimental_optional_features)
    return conversion.bind(function) if recursive else do_not_convert(conversion.bind(function))


@export("autograph.experimental.do_not_convert")
def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        with disabled():
            return func(*args, **kwargs)

    return unconverted


@export("autograph.experimental.set_loop_options")
def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """Conversion takes this call out of its loop. In a loop that runs as Python, there is nothing to set."""


@export("autograph.set_verbosity")
def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """The embedded engine keeps no log of conversions: tfscope shows the generated code instead."""


@export("autograph.trace")
def trace(*args: Any) -> None:
    print(*args)
