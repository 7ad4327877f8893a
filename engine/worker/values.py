"""The leaves of cache keys: an id for each class of equal Python values, and a text to show."""

from __future__ import annotations

import itertools
import weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_TEXT = 200
PLAIN = (type(None), bool, int, float, complex, str, bytes, range)


def spelled(value: Any, spell: Callable[[Any], str] = repr) -> str:
    """Python refuses to spell an int of thousands of digits, and so anything that holds one."""
    try:
        return spell(value)
    except ValueError:
        return hex(value) if type(value) is int else f"<{type(value).__name__} with a huge number>"


def describe(value: Any) -> str:
    """A short text for a value. It never calls a `__repr__` that the user wrote, which could have effects."""
    kind = type(value)
    if kind in PLAIN:
        text = spelled(value[:MAX_TEXT] if kind in (str, bytes) else value)
    elif isinstance(value, type) or kind.__name__ in ("function", "builtin_function_or_method", "method", "module"):
        text = f"<{'class' if isinstance(value, type) else kind.__name__} {value.__name__} at {id(value):#x}>"
    elif hasattr(kind, "_member_map_"):
        text = f"{kind.__name__}.{value._name_}"
    elif kind.__name__ in ("DType", "TensorShape") or kind.__module__ == "numpy" and kind.__name__ != "ndarray":
        text = spelled(value)
    elif kind in (tuple, frozenset):
        text = f"({', '.join(describe(item) for item in itertools.islice(value, 8))}{', ...' * (len(value) > 8)})"
    else:
        text = f"<{kind.__name__} {_plain_fields(value)}at {id(value):#x}>"
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."


def _plain_fields(value: Any) -> str:
    if not hasattr(type(value), "__dataclass_fields__"):
        return ""
    fields = getattr(value, "__dict__", {})
    return "".join(f"{name}={describe(field)} " for name, field in fields.items() if type(field) in PLAIN)


class EqualityClasses:
    """Gives equal values the same id, by Python's equality, without keeping an object alive."""

    def __init__(self, died: Callable[[int], None]) -> None:
        self._died = died
        self._next_id = itertools.count(1)
        self._nan = next(self._next_id)
        self._strong: dict[Any, int] = {}
        self._weak: dict[int, list[tuple[weakref.ref, int]]] = {}

    def id_of(self, value: Any) -> int:
        if isinstance(value, float) and value != value:
            return self._nan
        try:
            if type(value).__weakrefoffset__ and not isinstance(value, PLAIN):
                return self._weak_id(value)
            return self._strong.get(value) or self._strong.setdefault(value, next(self._next_id))
        except Exception:  # Unhashable, or its __eq__ raised: it equals nothing else.
            return next(self._next_id)

    def fresh_id(self) -> int:
        """For a value that equals no other, such as an object that has already died."""
        return next(self._next_id)

    def leaf(self, kind: str, value: Any) -> dict[str, Any]:
        """The node of a key tree for a "literal" or an "object"."""
        return {"kind": kind, "type": type(value).__name__, "text": describe(value), "eq": self.id_of(value)}

    def _weak_id(self, value: Any) -> int:
        code = hash(value)
        for reference, known in tuple(self._weak.get(code, ())):
            other = reference()
            if other is value or (other is not None and other == value):
                return known
        fresh = next(self._next_id)
        self._weak.setdefault(code, []).append((weakref.ref(value, lambda _: self._forget(code, fresh)), fresh))
        return fresh

    def _forget(self, code: int, dead: int) -> None:
        alive = [entry for entry in self._weak.pop(code, ()) if entry[1] != dead]
        if alive:
            self._weak[code] = alive
        self._died(dead)
