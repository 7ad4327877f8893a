"""Watches what the user's Python does while it is traced, and whether what it read is still true at later calls.

It reports facts as observations, each with the trace and the site, and engine/analysis/findings judges them.

| Kind             | Data                                    | Says                                                    |
|------------------|-----------------------------------------|---------------------------------------------------------|
| `stale_read`     | `name`, `holder`, `sort`, `was`, `now`  | A call reused the trace after a value it read changed   |
| `effect`         | `effect`, `name`, `in_graph_loop`       | The statement has an effect that the graph lacks        |
| `python_loop`    | `keyword`, `end_line`, `over`, `copies`,| The body of a loop ran `copies` times, at most `longest`|
|                  | `longest`, `over_parts`                 | in a row; `over_parts` if over layers or variables      |
| `array_read`     | `name`, `bytes`                         | The trace read a big array or list                      |
| `tensor_escaped` | `name`, `tensor`, `from_body`           | A graph tensor was stored outside its graph             |
| `list_changed`   | `name`                                  | A failed trace changed a container among its arguments  |
| `last_statement` |                                         | Where the body of a failed trace ended                  |
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..recording import Recording


def install(recording: Recording, settings: dict[str, Any]) -> None:
    from .watcher import Watcher

    recording.observers.append(Watcher(recording))
