"""Which tensors the first eager ops took and gave, by id. It explains a missing gradient after the fact."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    # The op's type, its site, the ids of its inputs and of its outputs, and whether it can pass a gradient on.
    Row = tuple[str, int, list[int], list[int], bool]

# engine/embedded/bindings/op_history.cpp has the same limits.
OPS_PER_LINE = 256
MAX_OPS = 50_000


class OpHistory:
    """A backend adds a line's first ops, and every op while `wanted` is above 0."""

    __slots__ = ("__dict__", "wanted")

    def __init__(self) -> None:
        self.wanted = 0
        self._rows: list[Row] = []

    def add(self, row: Row) -> None:
        if len(self._rows) < MAX_OPS:
            self._rows.append(row)

    def keep_all(self, change: int) -> None:
        self.wanted += change

    def count(self) -> int:
        return len(self._rows)

    def rows(self) -> list[Row]:
        return self._rows
