"""tf.errors, and the Python exception for each of the engine's error codes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

_by_code: dict[int, Any] = {100: ValueError, 101: TypeError, 102: LookupError, 103: RuntimeError, 104: OverflowError}


@export("errors.OperatorNotAllowedInGraphError")
class OperatorNotAllowedInGraphError(TypeError):
    pass


class InaccessibleTensorError(ValueError):
    """A tensor of a branch or loop body was used outside it."""


_by_code[105] = InaccessibleTensorError


class _Mark(tuple[str, Any]):
    """It leaves its tensor behind when the exception is pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self[:1],)


def breaking(rule: str, error: Any, subject: Any = "") -> Any:
    """Marks an exception with the rule of tracing that it is raised for, and with the tensor or name at fault."""
    error._tfscope_rule = _Mark((rule, subject))
    return error


@contextlib.contextmanager
def checking(rule: str) -> Iterator[None]:
    """For code that does nothing but check one rule."""
    try:
        yield
    except (AssertionError, TypeError, ValueError) as error:
        breaking(rule, error)
        raise


@export("errors.OpError")
class OpError(Exception):
    error_code = 2

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message)
        self.node_def, self.op, self.message = node_def, op, message
        self.experimental_payloads: dict[Any, Any] = {}

    def __str__(self) -> str:
        return self.message


def _define(constant: str, code: int) -> type[OpError]:
    name = constant.title().replace("_", "") + "Error"
    export(f"errors.{constant}")(code)
    _by_code[code] = type(name, (OpError,), {"error_code": code, "__module__": __name__})
    return export(f"errors.{name}")(_by_code[code])


export("errors.OK")(0)
CancelledError: Any = _define("CANCELLED", 1)
UnknownError: Any = _define("UNKNOWN", 2)
InvalidArgumentError: Any = _define("INVALID_ARGUMENT", 3)
DeadlineExceededError: Any = _define("DEADLINE_EXCEEDED", 4)
NotFoundError: Any = _define("NOT_FOUND", 5)
AlreadyExistsError: Any = _define("ALREADY_EXISTS", 6)
PermissionDeniedError: Any = _define("PERMISSION_DENIED", 7)
ResourceExhaustedError: Any = _define("RESOURCE_EXHAUSTED", 8)
FailedPreconditionError: Any = _define("FAILED_PRECONDITION", 9)
AbortedError: Any = _define("ABORTED", 10)
OutOfRangeError: Any = _define("OUT_OF_RANGE", 11)
UnimplementedError: Any = _define("UNIMPLEMENTED", 12)
InternalError: Any = _define("INTERNAL", 13)
UnavailableError: Any = _define("UNAVAILABLE", 14)
DataLossError: Any = _define("DATA_LOSS", 15)
UnauthenticatedError: Any = _define("UNAUTHENTICATED", 16)


def _make_error(code: int, message: str, node: str, site: int, op: str, tensor: str) -> Exception:
    places = engine.recorder.stack_of(site) if site and engine.recorder is not None else []
    text = message + ("\nThat node was made at {}:{}.".format(*places[-1]) if places else "")
    kind = _by_code[code]
    error = kind(None, None, text) if issubclass(kind, OpError) else kind(text)
    if tensor:
        breaking("inner_tensor_escaped" if kind is InaccessibleTensorError else "tensor_escaped", error, tensor)
    elif node:
        error._tfscope_node = op, False, places, message
    elif op:
        breaking("", error)
    return error


engine.configure(make_error=_make_error)
