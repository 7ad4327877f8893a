"""tf.data runs its functions with no call from Python, so the start of each pass over a dataset stands for one."""

from __future__ import annotations

import functools
import sys
import weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from ..observer import Trace


class Pipelines:
    def __init__(self, on_reuse: Callable[[Trace], None]) -> None:
        self._on_reuse = on_reuse
        self._dataset_class: Any = None
        # For each dataset, the latest trace of each function that was made for it.
        self._traces: weakref.WeakKeyDictionary[Any, dict[int, Trace]] = weakref.WeakKeyDictionary()

    def add(self, trace: Trace) -> None:
        """Call it while the method that traces the function, such as `map`, is still running."""
        if self._dataset_class is None:
            self._hook(sys.modules["tensorflow"].data.Dataset)
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            dataset = frame.f_locals.get("self") if frame.f_code.co_varnames[:1] == ("self",) else None
            if self._is_dataset(dataset):
                self._traces.setdefault(dataset, {})[trace.owner.function] = trace
                return
            frame = frame.f_back

    def _hook(self, dataset_class: Any) -> None:
        self._dataset_class = dataset_class
        original = dataset_class.__iter__

        @functools.wraps(original)
        def iterate(dataset: Any) -> Any:
            for stage in self._stages(dataset):
                for trace in list(self._traces.get(stage, {}).values()):
                    self._on_reuse(trace)
            return original(dataset)

        dataset_class.__iter__ = iterate

    def _is_dataset(self, value: Any) -> bool:
        return issubclass(type(value), self._dataset_class)

    def _stages(self, dataset: Any) -> Iterator[Any]:
        seen, pending = set(), [dataset]
        while pending:
            value = pending.pop()
            if type(value) in (list, tuple):
                pending += value[:8]
            elif self._is_dataset(value) and id(value) not in seen:
                seen.add(id(value))
                pending += getattr(value, "__dict__", {}).values()
                yield value
