"""A graph's captured inputs, as its details list them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def describe_capture(node: str, variable: Any) -> dict[str, Any]:
    """`variable` is None for a tensor."""
    if variable is None:
        return {"node": node, "kind": "tensor", "name": ""}
    described = {"node": node, "kind": "variable", "name": variable.name}
    elements = variable.shape.num_elements()
    if elements and variable.dtype.name not in ("string", "variant", "resource"):
        described |= {"bytes": elements * variable.dtype.size, "shape": str(tuple(variable.shape.as_list()))}
    return described
