"""The public namespaces. Each module says what it exports, and is imported when a name is missing."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = sys.modules["tensorflow"]
LAZY_PACKAGES = ("ops", "extras", "flow", "autograph")
ADVICE = "Run the script on TensorFlow itself, with --backend tensorflow."

_unloaded: list[str] | None = None


def _describe_missing(name: str) -> str:
    return f"tfscope's embedded engine does not have {name}. {ADVICE}"


class MissingAttributeError(AttributeError):
    missing_name = ""


class MissingModuleError(ModuleNotFoundError):
    missing_name = ""


class UnsupportedError(NotImplementedError):
    missing_name = ""


def _missing(kind: Any, name: str) -> Any:
    error = kind(_describe_missing(name))
    error.missing_name = name
    return error


def unsupported(feature: str) -> UnsupportedError:
    """The error for something that TensorFlow accepts and the engine lacks, such as "tf.foo(bar=)"."""
    return _missing(UnsupportedError, feature)


class _MissingMember:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        raise _missing(MissingAttributeError, self._name)


def lacks(owner: type, public_name: str, members: str) -> None:
    """Names the members that TensorFlow's class has and `owner` has not, so that using one says what to do."""
    for member in members.split():
        setattr(owner, member, _MissingMember(f"{public_name}.{member}"))


def export(*names: str) -> Callable[[T], T]:
    """Publishes an object under dotted names, such as "math.add"."""

    def publish(value: T) -> T:
        for name in names:
            path, _, leaf = name.rpartition(".")
            vars(namespace(path))[leaf] = value
        return value

    return publish


def namespace(path: str) -> ModuleType:
    """The module `tf.PATH`, made if need be."""
    module = sys.modules.get(f"tensorflow.{path}") if path else ROOT
    if module is None:
        module = sys.modules[f"tensorflow.{path}"] = ModuleType(f"tensorflow.{path}")
        module.__path__ = []
        module.__spec__ = ModuleSpec(module.__name__, None, is_package=True)
        _load_on_demand(module)
        export(path)(module)
    return module


def _load_on_demand(module: ModuleType) -> None:
    names = vars(module)

    def find(name: str) -> Any:
        if name == "__all__":
            return [known for known in everything() if not known.startswith("_")]
        if name.startswith("_"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        if not _load_until(lambda: name in names):
            raise _missing(MissingAttributeError, f"tf{module.__name__[len('tensorflow') :]}.{name}")
        return names[name]

    def everything() -> list[str]:
        _load_until(lambda: False)
        return list(names)

    names.update(__getattr__=find, __dir__=everything)


def _load_until(found: Callable[[], bool]) -> bool:
    global _unloaded
    if _unloaded is None:
        _unloaded = [
            f"{__package__}.{package}.{file[:-3]}"
            for package in LAZY_PACKAGES
            for file in sorted(os.listdir(os.path.join(os.path.dirname(__file__), package)))
            if file.endswith(".py") and not file.startswith("_")
        ]
    for name in _unloaded:
        if found():
            return True
        importlib.import_module(name)
        _unloaded = _unloaded[1:] if _unloaded[:1] == [name] else _unloaded
    return found()


class _NamespaceFinder:
    """Serves `import tensorflow.x.y`. It is also the loader, of modules that exist already."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("tensorflow.") or name.startswith("tensorflow._impl"):
            return None
        if not _load_until(lambda: name in sys.modules):
            raise _missing(MissingModuleError, "tf" + name[len("tensorflow") :])
        return ModuleSpec(name, cls, loader_state=sys.modules.pop(name), is_package=True)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return spec.loader_state

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass


_load_on_demand(ROOT)
sys.meta_path.append(_NamespaceFinder)
