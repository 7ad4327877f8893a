"""What the rest of the stand-in package is written against."""

from tensorflow._impl.native import engine

from . import dtypes, errors, nest
from .concrete_function import ConcreteFunction
from .graphs import FuncGraph, Operation
from .indexed_slices import IndexedSlices
from .polymorphic_function import Function, trace_for_dataset
from .scopes import control_dependencies, init_scope, input_wait, name_scope
from .specs import CompositeTensor, TensorSpec, TypeSpec, VariableSpec
from .tensor_shape import TensorShape, as_shape
from .tensors import EagerTensor, SymbolicTensor, Tensor, get_static_value, is_tensor, register_conversion
from .tracing import tracing_context
from .variables import Variable, variable_of

constant = engine.constant
convert_to_tensor = engine.convert_to_tensor
current_graph = engine.current_graph
executing_eagerly = engine.executing_eagerly
make_function = engine.make_function
op = engine.op
raw = engine.raw
scope = engine.scope
set_operator = engine.set_operator
static_shape_value = engine.static_shape_value
unique_function_name = engine.unique_function_name

__all__ = [
    "CompositeTensor",
    "ConcreteFunction",
    "EagerTensor",
    "FuncGraph",
    "Function",
    "IndexedSlices",
    "Operation",
    "SymbolicTensor",
    "Tensor",
    "TensorShape",
    "TensorSpec",
    "TypeSpec",
    "Variable",
    "VariableSpec",
    "as_shape",
    "control_dependencies",
    "dtypes",
    "errors",
    "get_static_value",
    "init_scope",
    "input_wait",
    "is_tensor",
    "name_scope",
    "nest",
    "register_conversion",
    "trace_for_dataset",
    "tracing_context",
    "variable_of",
]
