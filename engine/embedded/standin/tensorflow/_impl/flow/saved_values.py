"""Signatures and parameter lists, to and from the JSON form of a SavedModel's StructuredValue and FunctionSpec."""

from __future__ import annotations

import collections
import inspect
import math
from collections.abc import Mapping
from typing import Any

from tensorflow._impl.core.api import TensorShape, TensorSpec, dtypes
from tensorflow._impl.core.parameters import REQUIRED
from tensorflow._impl.exports import unsupported

Message = dict[str, Any]
_Parameter = inspect.Parameter


class NotEncodableError(ValueError):
    pass


def encode_shape(shape: Any) -> Message:
    if shape.rank is None:
        return {"unknown_rank": True}
    return {"dim": [{"size": -1 if size is None else size} for size in shape.as_list()]}


def decode_shape(message: Message) -> Any:
    sizes = [int(dim["size"]) for dim in message.get("dim", ())]
    return TensorShape(None if message.get("unknown_rank") else [None if size < 0 else size for size in sizes])


def encode_value(value: Any) -> Message:
    if value is None:
        return {"none_value": {}}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float64_value": "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"}
    for kind, field in ((bool, "bool_value"), (int, "int64_value"), (float, "float64_value"), (str, "string_value")):
        if isinstance(value, kind):
            return {field: value}
    if isinstance(value, TensorSpec):
        spec = {"name": value.name or "", "shape": encode_shape(value.shape), "dtype": value.dtype.as_datatype_enum}
        return {"tensor_spec_value": spec}
    if isinstance(value, TensorShape):
        return {"tensor_shape_value": encode_shape(value)}
    if isinstance(value, dtypes.DType):
        return {"tensor_dtype_value": value.as_datatype_enum}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"dict_value": {"fields": {key: encode_value(item) for key, item in value.items()}}}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        pairs = [{"key": key, "value": encode_value(item)} for key, item in zip(value._fields, value)]
        return {"named_tuple_value": {"name": type(value).__name__, "values": pairs}}
    if isinstance(value, (list, tuple)):
        return {"list_value" if isinstance(value, list) else "tuple_value": {"values": list(map(encode_value, value))}}
    raise NotEncodableError(f"A SavedModel cannot describe a value of type {type(value).__name__}.")


def decode_value(message: Message) -> Any:
    kind, value = next(iter(message.items()), ("none_value", None))
    if kind in _DECODERS:
        return _DECODERS[kind](value)
    raise unsupported(f"a SavedModel whose signatures hold a {kind}")


def _decode_named_tuple(message: Message) -> Any:
    kind = collections.namedtuple(message["name"], [pair["key"] for pair in message["values"]])  # type: ignore[misc]
    return kind(*(decode_value(pair["value"]) for pair in message["values"]))


_DECODERS: dict[str, Any] = {
    "none_value": lambda _: None,
    "bool_value": bool,
    "int64_value": int,
    "float64_value": float,
    "string_value": str,
    "tensor_shape_value": decode_shape,
    "tensor_dtype_value": dtypes.as_dtype,
    "tensor_spec_value": lambda spec: TensorSpec(
        decode_shape(spec.get("shape", {})), dtypes.as_dtype(spec["dtype"]), spec["name"] or None
    ),
    "list_value": lambda items: list(map(decode_value, items["values"])),
    "tuple_value": lambda items: tuple(map(decode_value, items["values"])),
    "dict_value": lambda items: {key: decode_value(item) for key, item in sorted(items["fields"].items())},
    "named_tuple_value": _decode_named_tuple,
}


def encode_function_spec(function: Any) -> Message:
    parameters = [
        _Parameter(name, kind, default=_Parameter.empty if default is REQUIRED else default)
        for name, kind, default in function._parameters
    ]

    def of_kind(*kinds: Any) -> list[inspect.Parameter]:
        return [parameter for parameter in parameters if parameter.kind in kinds]

    positional = of_kind(_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
    keywords = of_kind(_Parameter.KEYWORD_ONLY)
    spec = inspect.FullArgSpec(
        args=[parameter.name for parameter in positional],
        varargs=next((parameter.name for parameter in of_kind(_Parameter.VAR_POSITIONAL)), None),
        varkw=next((parameter.name for parameter in of_kind(_Parameter.VAR_KEYWORD)), None),
        defaults=tuple(each.default for each in positional if each.default is not _Parameter.empty) or None,
        kwonlyargs=[parameter.name for parameter in keywords],
        kwonlydefaults={each.name: each.default for each in keywords if each.default is not _Parameter.empty} or None,
        annotations={},
    )
    return {"fullargspec": encode_value(spec), "input_signature": encode_value(function.input_signature)}


def decode_function_spec(message: Message) -> tuple[inspect.Signature, Any]:
    """The parameters, and the input signature or None."""
    spec = decode_value(message["fullargspec"])
    names = spec.args[1:] if message["is_method"] else spec.args
    defaults = {**dict(zip(reversed(names), reversed(spec.defaults or ()))), **(spec.kwonlydefaults or {})}
    kinds = [
        *((name, _Parameter.POSITIONAL_OR_KEYWORD) for name in names),
        (spec.varargs, _Parameter.VAR_POSITIONAL),
        *((name, _Parameter.KEYWORD_ONLY) for name in spec.kwonlyargs),
        (spec.varkw, _Parameter.VAR_KEYWORD),
    ]
    parameters = [_Parameter(name, kind, default=defaults.get(name, _Parameter.empty)) for name, kind in kinds if name]
    return inspect.Signature(parameters), decode_value(message.get("input_signature", {}))
