"""The graph of named objects that a checkpoint or a SavedModel records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from tensorflow._impl.core.api import Variable

Children = dict[str, Any]

VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


class Trackable:
    """An object whose attributes are its children."""

    def __setattr__(self, name: str, value: Any) -> None:
        pending = self.__dict__.get("_pending_restore")
        super().__setattr__(name, pending(name, value) if pending else value)

    def _trackable_children(self) -> Children:
        return dict(vars(self))


class AwaitingList(list):
    """Replaces a list whose later items a checkpoint has values for."""

    _pending_restore: Callable[[str, Any], Any]

    def append(self, value: Any) -> None:
        super().append(self._pending_restore(str(len(self)), value))

    def extend(self, values: Any) -> None:
        for value in values:
            self.append(value)


class AwaitingDict(dict):
    _pending_restore: Callable[[str, Any], Any]

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, self._pending_restore(key, value))


def is_trackable(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(is_trackable, value))
    return isinstance(value, (Variable, list, dict)) or hasattr(type(value), "_trackable_children")


def members_of(value: Any) -> Children:
    """Everything that it holds under a name, trackable or not."""
    if isinstance(value, Variable):
        return {}
    if isinstance(value, Mapping) and not isinstance(value, Trackable):
        if any(not isinstance(key, str) and is_trackable(item) for key, item in value.items()):
            raise ValueError("A dictionary that holds variables or modules can be saved only if its keys are strings.")
        return {key: value[key] for key in sorted(key for key in value if isinstance(key, str))}
    if isinstance(value, (list, tuple)):
        return dict(zip(getattr(value, "_fields", map(str, range(len(value)))), value))
    return value._trackable_children() if hasattr(type(value), "_trackable_children") else {}


def children_of(value: Any) -> Children:
    return {name: member for name, member in members_of(value).items() if is_trackable(member)}


class ObjectGraph:
    """The objects that a root leads to, breadth first, each with the shortest path to it."""

    def __init__(self, root: Any, children: Callable[[Any], Children] = children_of) -> None:
        self.objects: list[Any] = []
        self.paths: list[str] = []
        self.references: list[list[dict[str, Any]]] = []
        self._positions: dict[int, int] = {}
        self.add(root, "")
        for position, parent in enumerate(self.objects):  # It grows on the way.
            for name, child in children(parent).items():
                escaped = name.replace(".", "..").replace("/", ".S")
                path = f"{self.paths[position]}/{escaped}" if position else escaped
                self.references[position].append({"node_id": self.add(child, path), "local_name": name})

    def add(self, value: Any, path: str) -> int:
        if id(value) not in self._positions:
            self._positions[id(value)] = len(self.objects)
            self.objects.append(value)
            self.paths.append(path)
            self.references.append([])
        return self._positions[id(value)]

    def variables(self) -> dict[str, Any]:
        """By their keys in a checkpoint."""
        pairs = zip(self.paths, self.objects)
        return {path + VALUE_SUFFIX: value for path, value in pairs if isinstance(value, Variable)}
