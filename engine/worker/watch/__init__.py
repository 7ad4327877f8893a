"""Watches what the user's Python does while it is traced, and whether what it read is still true at later calls.

It reports facts as observations, each with the trace and the site, and engine/analysis/findings judges them.

stale_read        A call reused the trace after a value that it read had changed: name, holder, sort, was, now.
effect            The statement has an effect that the graph lacks: effect, name, in_graph_loop.
python_loop       A loop's body ran `copies` times, at most `longest` in a row: keyword, end_line, over, and
                  over_parts if it ranges over layers or variables.
array_read        The trace read a big array or list: name, bytes.
tensor_escaped    A graph tensor was stored outside its graph: name, tensor.
variable_created  Where the trace created its first variable.
list_changed      A failed trace changed a container among its arguments: name.
last_statement    Where the body of a failed trace ended.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    from .watcher import Watcher

    recording.observers.append(Watcher(recording))
