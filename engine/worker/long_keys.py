"""Shortens a long list of Python values in a key to a few examples, its length and a digest."""

from __future__ import annotations

import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Node = dict[str, Any]

MAX_ITEMS = 256
MAX_SIGNATURE = 2000
FIRST_ITEMS, MAX_FORMS = 4, 8


def shorten(node: Node) -> None:
    items = node.get("items", ())
    for item in items:
        if "items" in item:
            shorten(item)
    if len(items) <= MAX_ITEMS or node["kind"] not in ("list", "tuple"):
        return
    # One of each form, so that the examples convert to a tensor just if the whole list does.
    forms = {_form(item): index for index, item in enumerate(items)}
    if None in forms:
        return
    classes = repr([_classes(item) for item in items]).encode()
    first = ", ".join(item.get("text", "[...]") for item in items[:FIRST_ITEMS])
    kept = sorted({*range(FIRST_ITEMS), *list(forms.values())[:MAX_FORMS]})
    digest = zlib.crc32(classes) << 21 ^ zlib.adler32(classes)
    node.update(items=[items[index] for index in kept], length=len(items), eq=digest)
    node["text"] = f"[{first}, ... {len(items) - FIRST_ITEMS:,} more]"


def _form(node: Node) -> Any:
    """None for anything but Python values."""
    if node["kind"] == "literal":
        return node["type"], node["type"] == "int" and _needs_64_bits(node["text"].lstrip("-"))
    parts = frozenset(map(_form, node["items"])) if node["kind"] in ("list", "tuple") else {None}
    return None if None in parts else (node.get("length", len(node["items"])), parts)


def _classes(node: Node) -> Any:
    return node["eq"] if "eq" in node else (node["kind"], [_classes(item) for item in node["items"]])


def _needs_64_bits(digits: str) -> bool:
    return (len(digits), digits) > (10, "2147483647")
