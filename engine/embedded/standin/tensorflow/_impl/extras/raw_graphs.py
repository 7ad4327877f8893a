"""The graph below tf.function: tf.raw_ops, grouping ops, and tensors as protocol buffers."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorflow._impl.core import dtypes, nest
from tensorflow._impl.core.scopes import control_dependencies
from tensorflow._impl.core.tensor_shape import TensorShape
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

for _name in engine.op_names():
    if not _name.startswith("_"):
        export(f"raw_ops.{_name}")(engine.raw(_name))

export("identity_n")(engine.raw("IdentityN", "identity_n"))
no_op = export("no_op")(engine.raw("NoOp", "no_op"))

_TYPED_FIELDS = ("float_val", "double_val", "int_val", "int64_val", "bool_val", "string_val")


@export("group")
def group(*inputs: Any, name: str | None = None) -> Any:
    with control_dependencies(nest.flatten(inputs)):
        return no_op(name or "group_deps")


@export("compat.v1.get_default_graph")
def get_default_graph() -> Any:
    return engine.current_graph() or _outermost_graph


@export("make_ndarray")
def make_ndarray(tensor: Any) -> Any:
    dtype, shape = dtypes.as_dtype(tensor.dtype).as_numpy_dtype, TensorShape(tensor.tensor_shape).as_list()
    if tensor.tensor_content:
        return np.frombuffer(tensor.tensor_content, dtype).reshape(shape).copy()
    values = [value for field in _TYPED_FIELDS for value in getattr(tensor, field)]
    return np.resize(np.array(values, dtype), shape)


@export("make_tensor_proto")
def make_tensor_proto(values: Any, dtype: Any = None, shape: Any = None) -> Any:
    with engine.FuncGraph().as_default():
        return engine.constant(values, dtype, shape).op.get_attr("value")


with engine.GraphEntry():
    _outermost_graph = engine.FuncGraph()
