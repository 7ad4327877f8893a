"""tf.saved_model.save."""

from __future__ import annotations

import inspect
import json
import os
import re
from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import (
    ConcreteFunction,
    FuncGraph,
    Function,
    TensorSpec,
    Variable,
    constant,
    dtypes,
    executing_eagerly,
    is_tensor,
    nest,
    op,
    tracing_context,
    unique_function_name,
    variable_of,
)
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.native import engine

from .checkpoint_files import OBJECT_GRAPH_KEY, describe_objects, restore_tensors, save_tensors, write_checkpoint
from .saved_values import Message, NotEncodableError, encode_function_spec, encode_shape, encode_value
from .serving_signatures import SignatureMap, argument_names, signatures_to_save
from .trackable import Children, ObjectGraph, Trackable, is_trackable, members_of

SERVING = export("saved_model.SERVING")("serve")
MODEL_FILE = export("saved_model.SAVED_MODEL_FILENAME_PB")("saved_model.pb")
VARIABLES_PREFIX = os.path.join("variables", "variables")


@export("saved_model.save")
def save(obj: Any, export_dir: Any, signatures: Any = None, options: None = None) -> None:
    if not executing_eagerly():
        raise AssertionError("tf.saved_model.save cannot be traced. Call it outside any tf.function.")
    if options is not None:
        raise unsupported("tf.saved_model.save(options=)")
    if isinstance(obj, (list, tuple, dict)) or not (is_trackable(obj) or isinstance(obj, Function)):
        raise ValueError(f"Only a tf.Module or another trackable object can be saved, not a {type(obj).__name__}.")
    with tracing_context("saving"):
        model = _Model(obj, signatures)
    contents = model.encode()
    directory = os.fspath(export_dir)
    write_checkpoint(os.path.join(directory, VARIABLES_PREFIX), model.objects)
    os.makedirs(os.path.join(directory, "assets"), exist_ok=True)
    path = os.path.join(directory, MODEL_FILE)
    with open(f"{path}.partial", "wb") as file:
        file.write(contents)
    os.replace(f"{path}.partial", path)


def _functions_of(owner: Any) -> Children:
    """Its tf.functions, methods included."""
    members = members_of(owner)
    if isinstance(owner, Trackable):
        methods = (name for name in dir(type(owner)) if isinstance(inspect.getattr_static(owner, name, None), Function))
        members = {**{name: getattr(owner, name) for name in methods}, **members}
    return {name: member for name, member in members.items() if isinstance(member, (Function, ConcreteFunction))}


def _encoded_inputs(concrete: Any) -> Message | None:
    try:
        return encode_value(concrete.structured_input_signature)
    except NotEncodableError:
        return None


def _traces_to_save(function: Any) -> list[Any]:
    """As in TensorFlow, each known signature is traced again, and one that the file cannot describe is left out."""
    if hasattr(function, "concrete_functions"):
        return function.concrete_functions
    if function.input_signature is not None:
        return [function.get_concrete_function()]
    known = [
        trace.structured_input_signature for trace in function._list_all_concrete_functions() if _encoded_inputs(trace)
    ]
    traces = [function.get_concrete_function(*args, **kwargs) for args, kwargs in known]
    return list({id(trace): trace for trace in traces}.values())


class _Model:
    def __init__(self, root: Any, signatures: Any) -> None:
        self._root = root
        self._traces: dict[int, list[Any]] = {}  # By the id of a function.
        self._signatures = signatures_to_save(signatures, {**members_of(root), **_functions_of(root)})
        ObjectGraph(root, self._children)  # Tracing may create variables, in objects that this walk has passed.
        self.objects = ObjectGraph(root, self._children)
        self._constants: dict[int, Any] = {}
        self._concrete = {trace._function.name: trace for traces in self._traces.values() for trace in traces}
        self._bound_inputs = {
            name: [self._position_of(captured, trace) for captured in trace.captured_inputs]
            for name, trace in self._concrete.items()
        }

    def _children(self, parent: Any) -> Children:
        if isinstance(parent, (Function, ConcreteFunction)) and id(parent) not in self._traces:
            self._traces[id(parent)] = _traces_to_save(parent) if isinstance(parent, Function) else [parent]
        children = {name: member for name, member in members_of(parent).items() if is_trackable(member)}
        children.update(_functions_of(parent))
        return {**children, "signatures": self._signatures} if parent is self._root else children

    def _position_of(self, captured: Any, trace: Any) -> int:
        if captured.dtype not in (dtypes.resource, dtypes.variant):
            return self.objects.add(self._constants.setdefault(captured._id, captured), "")
        variable = variable_of(captured)
        if variable is None:
            raise unsupported("saving a function that captures a dataset or an iterator")
        if not any(variable is known for known in self.objects.objects):
            raise AssertionError(
                f"The function {trace.graph.name} uses the variable {variable.name}, which the saved object does not "
                "lead to. Assign the variable to an attribute of the object."
            )
        return self.objects.add(variable, "")

    def encode(self) -> bytes:
        """The graph is for loaders that run a session, such as TensorFlow Serving; the objects are for Python."""
        graph = FuncGraph("saved_model")
        with graph.as_default():
            tensors = {position: _graph_tensor(position, value) for position, value in enumerate(self.objects.objects)}
            signature_defs = {key: self._signature_def(graph, key, tensors) for key in self._signatures}
            saver = self._saver_def(graph, tensors)
        nodes = [
            {"children": references, **self._describe(value, tensors[position])}
            for position, (value, references) in enumerate(zip(self.objects.objects, self.objects.references))
        ]
        functions = {
            name: {
                "bound_inputs": self._bound_inputs[name],
                "canonicalized_input_signature": encode_value(trace.structured_input_signature),
                "output_signature": encode_value(nest.map_structure(_output_spec, trace.structured_outputs)),
            }
            for name, trace in self._concrete.items()
        }
        description = {
            "meta_info_def": {"tags": [SERVING], "tensorflow_version": tf.__version__},
            "saver_def": saver,
            "signature_def": signature_defs,
            "object_graph_def": {"nodes": nodes, "concrete_functions": functions},
        }
        library = [trace._function for trace in self._concrete.values()]
        return engine.encode_saved_model(json.dumps(description), graph, library)

    def _describe(self, value: Any, tensor: Any) -> Message:
        if isinstance(value, Variable):
            type_fields = {"dtype": value.dtype.as_datatype_enum, "shape": encode_shape(value.shape)}
            return {"variable": {**type_fields, "trainable": value.trainable, "name": value.name.rpartition(":")[0]}}
        if is_tensor(value):
            return {"constant": {"operation": tensor.op.name}}
        if isinstance(value, Function):
            spec = encode_function_spec(value)
            names = [trace._function.name for trace in self._traces[id(value)]]
            return {"function": {"concrete_functions": names, "function_spec": spec}}
        if isinstance(value, ConcreteFunction):
            keywords = argument_names(value)
            by_position = len(keywords) if value.structured_input_signature[0] or len(keywords) == 1 else 0
            fields = {"argument_keywords": keywords, "allowed_positional_arguments": by_position}
            return {"bare_concrete_function": {"concrete_function_name": value._function.name, **fields}}
        return {"user_object": {"identifier": _identifier(value), "version": {"producer": 1, "min_consumer": 1}}}

    def _signature_def(self, graph: Any, key: str, tensors: dict[int, Any]) -> Message:
        signature = self._signatures[key]
        inputs = {
            name: graph.placeholder(tensor.dtype, tensor.shape, _node_name(f"{key}_{name}"))
            for name, tensor in zip(argument_names(signature), signature._function.inputs)
        }
        bound = [tensors[position] for position in self._bound_inputs[signature._function.name]]
        outputs = zip(sorted(signature.structured_outputs), signature._function.call([*inputs.values(), *bound]))
        return {
            "inputs": {name: _tensor_info(tensor) for name, tensor in inputs.items()},
            "outputs": {name: _tensor_info(tensor) for name, tensor in outputs},
            "method_name": "tensorflow/serving/predict",
        }

    def _saver_def(self, graph: Any, tensors: dict[int, Any]) -> Message:
        variables = self.objects.variables()
        handles = {key: tensors[self.objects.add(variable, "")] for key, variable in variables.items()}
        types = {key: variable.dtype for key, variable in variables.items()}

        def write(prefix: Any) -> None:
            values = {key: op("ReadVariableOp", handle, dtype=types[key]) for key, handle in handles.items()}
            save_tensors(prefix, {**values, OBJECT_GRAPH_KEY: constant(describe_objects(self.objects))})

        def read(prefix: Any) -> None:
            for handle, value in zip(handles.values(), restore_tensors(prefix, types)):
                op("AssignVariableOp", handle, value)

        filename = graph.placeholder(dtypes.string, [], "saver_filename")
        return {
            "filename_tensor_name": filename.name,
            "save_tensor_name": _call_on_prefix("save", write, filename).name,
            "restore_op_name": _call_on_prefix("restore", read, filename).op.name,
            "version": 2,
        }


def _node_name(text: str) -> str:
    return re.sub(r"^[^A-Za-z0-9]|[^A-Za-z0-9_./-]", ".", text)


def _graph_tensor(position: int, value: Any) -> Any:
    if isinstance(value, Variable):
        # The TFLite converter looks for a variable's node under its shared name.
        name = _node_name(f"{value.name.rpartition(':')[0]}_{position}")
        return op("VarHandleOp", dtype=value.dtype, shape=value.shape, shared_name=name, name=name)
    return op("Const", value=value, dtype=value.dtype) if is_tensor(value) else None


def _call_on_prefix(role: str, action: Callable[[Any], None], filename: Any) -> Any:
    graph = FuncGraph(f"traced_{role}")
    with graph.as_default():
        prefix = graph.placeholder(dtypes.string, [], "file_prefix")
        action(prefix)
    function = graph.finish(unique_function_name(f"__inference__traced_{role}"), [prefix], [prefix])
    return function.call([filename, *graph.external_captures])[0]


def _tensor_info(tensor: Any) -> Message:
    return {"name": tensor.name, "dtype": tensor.dtype.as_datatype_enum, "tensor_shape": encode_shape(tensor.shape)}


def _output_spec(output: Any) -> Any:
    return TensorSpec(output.shape, output.dtype) if is_tensor(output) else output


def _identifier(value: Any) -> str:
    if isinstance(value, SignatureMap):
        return "signature_map"
    if isinstance(value, dict):
        return "trackable_dict_wrapper"
    is_list = isinstance(value, (list, tuple)) and not hasattr(value, "_fields")
    return "trackable_list_wrapper" if is_list else "_generic_user_object"
