"""The signatures of a SavedModel: functions from named tensors to named tensors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tensorflow._impl.core.api import (
    ConcreteFunction,
    FuncGraph,
    Function,
    TensorSpec,
    is_tensor,
    nest,
    unique_function_name,
)
from tensorflow._impl.exports import export

from .structures import rebuild

DEFAULT_KEY = export("saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY")("serving_default")


class SignatureMap(Mapping):
    def __init__(self, signatures: dict[str, Any]) -> None:
        self._signatures = signatures

    def __getitem__(self, key: str) -> Any:
        signature = self._signatures[key]
        return getattr(signature, "concrete", signature)  # A loaded one is imported when it is first asked for.

    def __iter__(self) -> Iterator[str]:
        return iter(self._signatures)

    def __len__(self) -> int:
        return len(self._signatures)

    def __repr__(self) -> str:
        return f"_SignatureMap({dict(self)})"

    def _trackable_children(self) -> dict[str, Any]:
        return dict(self)


def argument_names(concrete: Any) -> list[str]:
    """One for each tensor that the function takes."""
    inputs = concrete._function.inputs
    return [_name_of(tensor.op) for tensor in inputs[: len(inputs) - len(concrete.captured_inputs)]]


def _name_of(placeholder: Any) -> str:
    try:
        return placeholder.get_attr("_user_specified_name").decode()
    except ValueError:
        return placeholder.name


def signatures_to_save(given: Any, members: dict[str, Any]) -> SignatureMap:
    """With none given, the only function that can serve becomes the default."""
    existing = members.get("signatures")
    if existing is not None and not isinstance(existing, SignatureMap):
        raise ValueError("The attribute `signatures` is reserved in a SavedModel. Pass signatures= to save() instead.")
    if given is None:
        candidates = [concrete for concrete in map(_concrete_of, members.values()) if concrete and _can_serve(concrete)]
        given = {DEFAULT_KEY: candidates[0]} if len(candidates) == 1 else {}
    signatures = {}
    for key, function in (given if isinstance(given, Mapping) else {DEFAULT_KEY: given}).items():
        concrete = _concrete_of(function)
        if concrete is None:
            raise ValueError(
                f"The signature {key!r} must be a concrete function, or a tf.function with an input_signature."
            )
        signatures[key] = _with_named_tensors(concrete)
    return SignatureMap(signatures)


def _concrete_of(function: Any) -> Any:
    if isinstance(function, Function) and function.input_signature is not None:
        return function.get_concrete_function()
    return function if isinstance(function, ConcreteFunction) else None


def _named_outputs(outputs: Any) -> dict[str, Any]:
    if not isinstance(outputs, Mapping):
        items = outputs if isinstance(outputs, (list, tuple)) else [outputs]
        outputs = dict(zip(getattr(outputs, "_fields", (f"output_{index}" for index in range(len(items)))), items))
    for key, value in outputs.items():
        if not isinstance(key, str) or not (is_tensor(value) or isinstance(value, TensorSpec)):
            raise ValueError(
                f"A signature must return tensors, alone or in one list or dict, but {key!r} is {value!r}."
            )
    return dict(outputs)


def _can_serve(concrete: Any) -> bool:
    try:
        return bool(_named_outputs(concrete.structured_outputs))
    except ValueError:
        return False


def _with_named_tensors(concrete: Any) -> Any:
    names = argument_names(concrete)
    if len(set(names)) < len(names):
        raise ValueError(f"The inputs of a signature need distinct names, not {names}. Name their tf.TensorSpecs.")
    specs = {
        name: TensorSpec(tensor.shape, tensor.dtype, name) for name, tensor in zip(names, concrete._function.inputs)
    }
    graph = FuncGraph("signature_wrapper")
    with graph.as_default():
        inputs = {name: graph.placeholder(spec.dtype, spec.shape, name) for name, spec in sorted(specs.items())}
        results = concrete._function.call([*(inputs[name] for name in names), *concrete.captured_inputs])
        outputs = _named_outputs(rebuild(concrete.structured_outputs, results))
    name = unique_function_name("__inference_signature_wrapper")
    function = graph.finish(name, list(inputs.values()), nest.flatten(outputs))
    described = {key: TensorSpec(tensor.shape, tensor.dtype, key) for key, tensor in outputs.items()}
    return ConcreteFunction.restore(function, graph.external_captures, ((), specs), described)
