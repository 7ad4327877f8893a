"""Hands the recording on to child processes, and takes it up in one once it imports TensorFlow.

Every Python child loads this file by itself, so it imports next to nothing. `os.environ` never shows our variables.
"""

from __future__ import annotations

import _posixsubprocess
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SETTINGS, PARENT = "TFSCOPE_CHILD", "TFSCOPE_PARENT"
SITE_FOLDER = os.path.join(os.path.dirname(__file__), "site")
WORKER_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))

_handed: dict[str, str] = {}
_replaced: list[tuple[Any, str, Any]] = []
_putenv, _unsetenv = os.putenv, os.unsetenv


def hand_on(settings: str, parent: int) -> None:
    """`parent` is the nearest process that is recorded."""
    _handed.update({SETTINGS: settings, PARENT: str(parent)})
    for name, value in _additions(os.environ.get("PYTHONPATH")).items():
        _putenv(name, value)
    if not _replaced:
        _wrap(os, "putenv", _keeping_path)
        _wrap(os, "unsetenv", _keeping_path)
        _wrap(os, "execve", _adding_to_mapping)
        _wrap(os, "posix_spawn", _adding_to_mapping)
        _wrap(_posixsubprocess, "fork_exec", _adding_to_list)
        if hasattr(sys.modules.get("subprocess"), "_fork_exec"):
            _wrap(sys.modules["subprocess"], "_fork_exec", _adding_to_list)


def withdraw() -> None:
    _handed.clear()
    while _replaced:
        setattr(*_replaced.pop())
    for name in (SETTINGS, PARENT, "PYTHONPATH"):
        _putenv(name, os.environ[name]) if name in os.environ else _unsetenv(name)


def _additions(path: Any) -> dict[str, str]:
    folders = [folder for folder in os.fsdecode(path).split(os.pathsep) if folder != SITE_FOLDER] if path else []
    return {**_handed, "PYTHONPATH": os.pathsep.join([SITE_FOLDER, *folders])} if _handed else {}


def _wrap(module: Any, name: str, make: Callable[[Any], Any]) -> None:
    original = getattr(module, name)
    _replaced.append((module, name, original))
    wrapper = make(original)
    wrapper.__name__ = wrapper.__qualname__ = name
    wrapper.__module__, wrapper.__doc__ = module.__name__, original.__doc__
    setattr(module, name, wrapper)


def _keeping_path(original: Any) -> Any:
    def change(name: Any, *value: Any) -> None:
        original(name, *value)
        if _handed and os.fsdecode(name) == "PYTHONPATH":
            _putenv(name, _additions(value[0] if value else None)["PYTHONPATH"])

    return change


def _adding_to_mapping(original: Any) -> Any:
    def start(path: Any, argv: Any, env: Any, *more: Any, **options: Any) -> Any:
        if hasattr(env, "items"):
            env = {os.fsdecode(name): value for name, value in env.items()}
            env.update(_additions(env.get("PYTHONPATH")))
        return original(path, argv, env, *more, **options)

    return start


def _adding_to_list(original: Any) -> Any:
    def fork_exec(*arguments: Any) -> Any:
        if arguments[5] is None:
            return original(*arguments)
        env = {name: value for name, _, value in (entry.partition(b"=") for entry in arguments[5])}
        env.update((name.encode(), os.fsencode(value)) for name, value in _additions(env.get(b"PYTHONPATH")).items())
        return original(*arguments[:5], [name + b"=" + value for name, value in env.items()], *arguments[6:])

    return fork_exec


def receive() -> None:
    """In a child that is starting."""
    settings, parent = os.environ.pop(SETTINGS, ""), os.environ.pop(PARENT, "0")
    folders = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if folder != SITE_FOLDER]
    if folders:
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    if settings and "TFSCOPE_WORKER" not in os.environ:  # Else it is the script of another tfscope.
        hand_on(settings, int(parent))
        sys.meta_path.insert(0, _AwaitsTensorFlow())


class _AwaitsTensorFlow:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in ("tensorflow", "keras"):
            return None
        from importlib.util import find_spec

        sys.meta_path.remove(self)
        sys.path.insert(0, WORKER_FOLDER)
        try:
            __import__("tfscope_worker")
        finally:
            sys.path.remove(WORKER_FOLDER)
        sys.modules["tfscope_worker.children.inheritance"] = sys.modules[__name__]
        from tfscope_worker.children.joining import join_as_child

        join_as_child(_handed[SETTINGS], int(_handed[PARENT]))
        return find_spec(name)
