"""The exception that TensorFlow lets out of a converted function, which is not always the one raised in it."""

from __future__ import annotations

import re

# TensorFlow rebuilds each exception to add the user's lines to its message. It can do so only for these classes, its
# own, and those without a constructor of their own.
_REBUILT = {
    AssertionError,
    AttributeError,
    KeyError,
    NameError,
    NotImplementedError,
    RuntimeError,
    StopIteration,
    TypeError,
    UnboundLocalError,
    ValueError,
}


class StagingError(Exception):
    """Stands for any other exception that was raised while tracing."""


def as_tensorflow_raises(error: Exception) -> Exception | None:
    """The exception to raise instead, if any."""
    kind = type(error)
    if kind is NameError and (unbound := re.search(r"free variable ('\w+')", str(error))):
        # The body of an `if` or a loop sees the function's locals as free variables.
        return UnboundLocalError(f"local variable {unbound[1]} is read before it is assigned")
    if kind in _REBUILT or kind.__init__ is Exception.__init__ or kind.__module__.startswith("tensorflow"):
        return None
    return StagingError(f"{kind.__name__}: {error}")
