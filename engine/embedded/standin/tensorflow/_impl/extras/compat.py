"""Small names that scripts use around their real work: text helpers, log levels and type annotations."""

from __future__ import annotations

from typing import Any

from tensorflow._impl.exports import ROOT as tf
from tensorflow._impl.exports import export

export("types.experimental.TensorLike")(Any)

for _name, _level in (("DEBUG", 10), ("INFO", 20), ("WARN", 30), ("ERROR", 40), ("FATAL", 50)):
    export(f"compat.v1.logging.{_name}")(_level)


@export("compat.v1.logging.set_verbosity")
def set_verbosity(v: int) -> None:
    tf.get_logger().setLevel(v)


@export("compat.as_bytes")
def as_bytes(text: Any, encoding: str = "utf-8") -> bytes:
    return text.encode(encoding) if isinstance(text, str) else bytes(text)


@export("compat.as_str", "compat.as_text")
def as_str(text: Any, encoding: str = "utf-8") -> str:
    return text if isinstance(text, str) else text.decode(encoding)
