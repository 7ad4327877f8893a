"""tf.print and tf.strings.format."""

from __future__ import annotations

import pprint
import sys
from typing import Any

from tensorflow._impl.core.api import Tensor, dtypes, is_tensor, nest, op
from tensorflow._impl.exports import export
from tensorflow._impl.ops.arguments import Name, export_op

export_op("Timestamp", "timestamp")


class _Slot:
    """Stands where a tensor was, while the structure around it is pretty-printed."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


@export("strings.format")
def format_(template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: Name = None) -> Tensor:
    tensors = [inputs] if is_tensor(inputs) else list(inputs)
    if template.count(placeholder) != len(tensors):
        raise ValueError(f"The template has {template.count(placeholder)} placeholders for {len(tensors)} tensors.")
    return op("StringFormat", tensors, template=template, placeholder=placeholder, summarize=summarize, name=name)


def _stream_name(stream: Any) -> str:
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    if stream is sys.stdout or stream is sys.__stdout__:
        return "stdout"
    if stream is None or stream is sys.stderr or stream is sys.__stderr__:
        return "stderr"
    raise ValueError(f"tf.print writes to sys.stdout, sys.stderr or a 'file://' path, not to {stream!r}.")


def _template(inputs: tuple[Any, ...], placeholder: str, sep: str) -> str:
    slot = _Slot(placeholder)
    blanked = (nest.map_structure(lambda leaf: slot if is_tensor(leaf) else leaf, item) for item in inputs)
    return sep.join(item if isinstance(item, str) else pprint.pformat(item) for item in blanked)


@export("print")
def print_(
    *inputs: Any, output_stream: Any = None, summarize: int = 3, sep: str = " ", end: str = "\n", name: Name = None
) -> Any:
    stream = _stream_name(output_stream)
    if len(inputs) == 1 and is_tensor(inputs[0]) and inputs[0].dtype == dtypes.string and inputs[0].shape.rank == 0:
        text = inputs[0]
    else:
        placeholder = "{}"
        while placeholder in _template(inputs, "", sep):
            placeholder = f"{{{len(placeholder)}{placeholder[1:]}"
        tensors = [leaf for leaf in nest.flatten(inputs) if is_tensor(leaf)]
        text = format_(_template(inputs, placeholder, sep), tensors, placeholder, summarize, name and f"{name}_format")
    return op("PrintV2", text, output_stream=stream, end=end, name=name)
