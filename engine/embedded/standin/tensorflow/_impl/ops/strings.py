"""tf.strings. Whatever would give a ragged tensor works on a scalar only, for which the result is dense."""

from __future__ import annotations

from tensorflow._impl.core.api import Tensor, convert_to_tensor, dtypes, op, scope
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, export_op
from tensorflow._impl.ops.creation import range_

export_op("StringStrip", "strings.strip")


@export("strings.lower")
def lower(input: TensorLike, encoding: str = "", name: Name = None) -> Tensor:
    return op("StringLower", input, encoding=encoding, name=name)


@export("strings.upper")
def upper(input: TensorLike, encoding: str = "", name: Name = None) -> Tensor:
    return op("StringUpper", input, encoding=encoding, name=name)


@export("strings.length")
def length(input: TensorLike, unit: str = "BYTE", name: Name = None) -> Tensor:
    return op("StringLength", input, unit=unit, name=name)


@export("strings.join")
def join(inputs: list[TensorLike], separator: str = "", name: Name = None) -> Tensor:
    return op("StringJoin", inputs, separator=separator, name=name)


@export("strings.substr")
def substr(input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE", name: Name = None) -> Tensor:
    return op("Substr", input, pos, len, unit=unit, name=name)


@export("strings.as_string", "as_string")
def as_string(
    input: TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: Name = None,
) -> Tensor:
    return op(
        "AsString",
        input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
        name=name,
    )


@export("strings.to_number")
def to_number(input: TensorLike, out_type: DTypeLike = dtypes.float32, name: Name = None) -> Tensor:
    return op("StringToNumber", input, out_type=out_type, name=name)


@export("strings.reduce_join")
def reduce_join(
    inputs: TensorLike, axis: TensorLike = None, keepdims: bool = False, separator: str = "", name: Name = None
) -> Tensor:
    with scope(name, "ReduceJoin"):
        inputs = convert_to_tensor(inputs)
        if axis is None:
            axis = range_(shapes.rank(inputs) - 1, -1, -1)
        return op("ReduceJoin", inputs, axis, keep_dims=keepdims, separator=separator)


def _as_batch_of_one(input: TensorLike, function: str) -> Tensor:
    input = convert_to_tensor(input, name="input")
    if input.ndim != 0:
        raise unsupported(f"tf.strings.{function} on several strings, whose result is ragged,")
    return shapes.reshape(input, [1])


@export("strings.split")
def split(input: TensorLike, sep: TensorLike = None, maxsplit: int = -1, name: Name = None) -> Tensor:
    with scope(name, "StringSplit"):
        return op("StringSplitV2", _as_batch_of_one(input, "split"), "" if sep is None else sep, maxsplit=maxsplit)[1]


def _split_into(unit: str, input: TensorLike, function: str) -> Tensor:
    text = _as_batch_of_one(input, function)[0]
    starts = range_(op("StringLength", text, unit=unit))
    return op("Substr", text, starts, op("OnesLike", starts), unit=unit)


@export("strings.bytes_split")
def bytes_split(input: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "StringsByteSplit"):
        return _split_into("BYTE", input, "bytes_split")


def _require_utf8(encoding: str) -> None:
    if encoding.upper().replace("-", "") != "UTF8":
        raise unsupported(f"the encoding {encoding}")


@export("strings.unicode_split")
def unicode_split(input: TensorLike, input_encoding: str, name: Name = None) -> Tensor:
    _require_utf8(input_encoding)
    with scope(name, "UnicodeSplit"):
        return _split_into("UTF8_CHAR", input, "unicode_split")


@export("strings.unicode_decode")
def unicode_decode(input: TensorLike, input_encoding: str, name: Name = None) -> Tensor:
    _require_utf8(input_encoding)
    with scope(name, "UnicodeDecode"):
        return op("UnicodeDecode", _as_batch_of_one(input, "unicode_decode"), input_encoding="UTF-8")[1]


@export("io.decode_raw")
def decode_raw(input_bytes: TensorLike, out_type: DTypeLike, name: Name = None) -> Tensor:
    return op("DecodeRaw", input_bytes, out_type=out_type, name=name)
