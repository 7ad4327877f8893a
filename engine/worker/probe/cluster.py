"""This process's place in a job of several workers."""

from __future__ import annotations

from typing import Any

from .internals import find


def _server() -> Any:
    return getattr(find("python.eager.context", "context")(), "_collective_ops_server_def", None)


def has_other_workers() -> bool:
    return _server() is not None


def name_of_this_worker() -> str:
    return f"{_server().job_name} {_server().task_index}"
