"""The functions behind Dataset.from_generator, which reach Python through callbacks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, Callable

import numpy as np

from tensorflow._impl.core.api import TensorShape, TensorSpec, convert_to_tensor, dtypes, nest, op

from .callbacks import numpy_function
from .elements import ElementFunction, flat_attrs, map_parts


def signature_from(output_types: Any, output_shapes: Any, output_signature: Any) -> Any:
    if (output_types is None) == (output_signature is None) or (output_signature and output_shapes is not None):
        raise TypeError("Dataset.from_generator needs either output_signature or output_types.")
    if output_signature is not None:
        if not all(isinstance(spec, TensorSpec) for spec in nest.flatten(output_signature)):
            raise TypeError("output_signature must be made of tf.TensorSpec objects.")
        return output_signature
    if output_shapes is None:
        return map_parts(lambda dtype: TensorSpec(None, dtype), output_types)
    return map_parts(lambda dtype, shape: TensorSpec(TensorShape(shape), dtype), output_types, output_shapes)


def _checked_part(spec: Any, value: Any) -> Any:
    tensor = convert_to_tensor(value if spec.dtype == dtypes.string else np.asarray(value, spec.dtype.as_numpy_dtype))
    if not spec.shape.is_compatible_with(tensor.shape):
        raise TypeError(f"The generator gave a value of shape {tensor.shape}, where the signature says {spec.shape}.")
    return tensor.numpy()


def generator_handle(generator: Callable[..., Any], signature: Any, args: Any) -> Any:
    if not callable(generator):
        raise TypeError("Dataset.from_generator needs a function that makes the generator, not the generator itself.")
    passes: dict[int, Iterator[Any]] = {}  # Each iterator over the dataset has its own, under a ticket.
    tickets = itertools.count()
    arguments = [convert_to_tensor(argument) for argument in args or ()]
    types = flat_attrs(signature)["output_types"]

    def begin(*values: Any) -> Any:
        ticket = next(tickets)
        passes[ticket] = iter(generator(*values))
        return np.int64(ticket)

    def advance(ticket: Any) -> list[Any]:
        return nest.flatten(map_parts(_checked_part, signature, next(passes[int(ticket)])))

    def end(ticket: Any) -> Any:
        del passes[int(ticket)]
        return ticket

    by_ticket = (TensorSpec([], dtypes.int64),)
    start = ElementFunction(lambda: numpy_function(begin, arguments, dtypes.int64), (), "from_generator")
    step = ElementFunction(lambda ticket: numpy_function(advance, [ticket], types), by_ticket, "from_generator")
    stop = ElementFunction(lambda ticket: numpy_function(end, [ticket], dtypes.int64), by_ticket, "from_generator")
    return op(
        "GeneratorDataset",
        start.captures,
        [],
        [],
        init_func=start.function,
        next_func=step.function,
        finalize_func=stop.function,
        Tinit_func_args=[tensor.dtype for tensor in start.captures],
        Tnext_func_args=[],
        **flat_attrs(signature),
    )
