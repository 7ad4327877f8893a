"""Reports what nodes give while a graph runs: a watched node's values, and the first NaN and infinity."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any

from .describing import shape_text

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..observer import Trace
    from ..recording import Recording

MAX_WATCHED = 1000
MAX_INPUTS = 16


@functools.cache
def _stable(address: str) -> str:
    """Without the serial number that ends a function's name, which differs from run to run."""
    return re.sub(r"_\d+::", "::", address)


class NodeValues:
    def __init__(self, recording: Recording, watch: dict[str, Any] | None, find_nan: bool) -> None:
        self._recording = recording
        self._watch = watch
        self._watched = 0
        self._sought = {"nan", "infinity"} if find_nan else set()
        recording.notice("Graphs were run node by node to see inside them, so their times are not the usual ones.")

    def visitor(self, trace: Trace, call: int) -> Callable[[str, str, list, list], None] | None:
        watch = self._watch or {}
        # Earlier calls run node by node too, so that seeded random ops are as far along as they would be.
        watching = trace.owner.name == watch.get("function") and call <= (watch.get("call") or call)
        if not self._sought and not (watching and self._watched < MAX_WATCHED):
            return None
        wanted = _stable(watch["node"]) if watching and watch.get("call") in (None, 0, call) else None

        def report(reason: str, node: str, op: str, index: int, tensor: Any) -> None:
            fields = {"reason": reason, "node": node, "op": op, "output": index, **_summary(tensor)}
            self._recording.observe("node_value", trace=trace.id, call=call, **fields)

        def visit(node: str, op: str, outputs: list, inputs: list) -> None:
            watched = wanted is not None and _stable(node) == wanted and self._watched < MAX_WATCHED
            if not (watched or self._sought):
                return
            try:
                for index, output in _with_values(outputs):
                    for reason in self._reasons(output, op, watched):
                        report(reason, node, op, index, output)
                        for position, operand in _with_values(inputs[:MAX_INPUTS] if reason != "watch" else []):
                            report("input", node, op, position, operand)
            except Exception as fault:
                self._recording.fail(fault)

        return visit

    def _reasons(self, output: Any, op: str, watched: bool) -> list[str]:
        import numpy

        reasons = ["watch"] if watched else []
        self._watched += watched
        if self._sought and (output.dtype.is_floating or output.dtype.is_complex):
            array = output.numpy()
            # An infinite constant is a mask or a bound that was put there on purpose.
            if "infinity" in self._sought and op != "Const" and numpy.isinf(array).any():
                self._sought.remove("infinity")
                reasons.append("infinity")
            if numpy.isnan(array).any():
                self._sought.clear()
                reasons.append("nan")
        return reasons


def _with_values(tensors: list) -> list[tuple[int, Any]]:
    return [(i, t) for i, t in enumerate(tensors) if t is not None and t.dtype.name not in ("resource", "variant")]


def _summary(tensor: Any) -> dict[str, Any]:
    import numpy

    array = numpy.asarray(tensor.numpy())
    text = numpy.array2string(array, threshold=200, precision=6, separator=", ")
    summary = {"dtype": tensor.dtype.name, "shape": shape_text(array.shape), "text": text[:4000]}
    if tensor.dtype.is_floating or tensor.dtype.is_integer:
        numbers = array.astype(numpy.float64)
        finite = numbers[numpy.isfinite(numbers)]
        summary.update(nans=int(numpy.isnan(numbers).sum()), infinities=int(numpy.isinf(numbers).sum()))
        if finite.size:
            with numpy.errstate(all="ignore"):
                summary.update(min=f"{finite.min():.6g}", max=f"{finite.max():.6g}", mean=f"{finite.mean():.6g}")
    return summary
