"""tf.saved_model.load, and tf.graph_util.import_graph_def."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorflow._impl.core.api import (
    ConcreteFunction,
    Function,
    TensorSpec,
    Variable,
    convert_to_tensor,
    errors,
    init_scope,
    is_tensor,
    name_scope,
    nest,
)
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.native import engine

from .checkpoint_files import CheckpointReader
from .saved_values import Message, decode_function_spec, decode_shape, decode_value
from .saving import MODEL_FILE, VARIABLES_PREFIX
from .serving_signatures import SignatureMap
from .structures import rebuild
from .trackable import Trackable


@export("saved_model.contains_saved_model")
def contains_saved_model(export_dir: Any) -> bool:
    return os.path.isfile(os.path.join(export_dir, MODEL_FILE))


@export("saved_model.load")
def load(export_dir: Any, tags: Any = None, options: None = None) -> Any:
    if options is not None:
        raise unsupported("tf.saved_model.load(options=)")
    directory = os.fspath(export_dir)
    if not contains_saved_model(directory):
        raise OSError(f"There is no SavedModel in {directory}: it has no {MODEL_FILE}.")
    with open(os.path.join(directory, MODEL_FILE), "rb") as file:
        try:
            graphs = [(json.loads(meta), graph_def) for meta, graph_def in engine.decode_saved_model(file.read())]
        except errors.DataLossError as error:
            raise OSError(f"{file.name} is damaged: {error.message}.") from None
    if len(graphs) != 1 or "object_graph_def" not in graphs[0][0]:
        raise unsupported("a SavedModel in the form of TensorFlow 1")
    meta, graph_def = graphs[0]
    own_tags = meta.get("meta_info_def", {}).get("tags", [])
    if tags is not None and set([tags] if isinstance(tags, str) else tags) != set(own_tags):
        raise ValueError(f"The SavedModel has the tags {own_tags}, not {tags}.")
    with init_scope():
        try:
            return _Loader(directory, meta["object_graph_def"], engine.open_graph_def(graph_def)).object_at(0)
        except LookupError as error:
            raise OSError(f"The SavedModel in {directory} is damaged: a part refers to a missing {error}.") from error


class _Loader:
    def __init__(self, directory: str, description: Message, graph: Any) -> None:
        self.graph = graph
        self.functions = description["concrete_functions"]
        self._nodes = description["nodes"]
        self._objects: dict[int, Any] = {}
        self._values = self._read_variables(CheckpointReader(os.path.join(directory, VARIABLES_PREFIX)))

    def _read_variables(self, reader: CheckpointReader) -> dict[int, Any]:
        """The checkpoint numbers the objects as the model does."""
        keys = {
            position: saved["attributes"][0]["checkpoint_key"]
            for position, (node, saved) in enumerate(zip(self._nodes, reader.saved_objects()))
            if "variable" in node
        }
        return dict(zip(keys, reader.read(list(keys.values()))))

    def object_at(self, position: int) -> Any:
        if position not in self._objects:
            node = self._nodes[position]
            made = self._objects[position] = self._make(position, node)
            for child in node["children"] if "user_object" in node else ():
                _adopt(made, child["local_name"], self.object_at(child["node_id"]))
        return self._objects[position]

    def _make(self, position: int, node: Message) -> Any:
        if "variable" in node:
            saved = node["variable"]
            shape = decode_shape(saved.get("shape", {}))
            return Variable(self._values[position], saved["trainable"], name=saved["name"] or None, shape=shape)
        if "constant" in node:
            return engine.import_nodes(self.graph, [], [], [node["constant"]["operation"]], False)[0]
        if "function" in node:
            return RestoredFunction(
                [_SavedTrace(self, name) for name in node["function"]["concrete_functions"]],
                node["function"]["function_spec"],
            )
        if "bare_concrete_function" in node:
            return _SavedTrace(self, node["bare_concrete_function"]["concrete_function_name"])
        if "user_object" not in node:
            raise unsupported("a SavedModel with assets, lookup tables or other resources")
        kinds = {"trackable_list_wrapper": list, "trackable_tuple_wrapper": list, "trackable_dict_wrapper": dict}
        identifier = node["user_object"]["identifier"]
        if identifier == "signature_map":
            return SignatureMap({})
        # Each object gets a class of its own, since that is where Python looks for `__call__`.
        return kinds.get(identifier, type("_UserObject", (Trackable,), {}))()


def _adopt(owner: Any, name: str, child: Any) -> None:
    if isinstance(owner, SignatureMap):
        owner._signatures[name] = child
        return
    child = child.concrete if isinstance(child, _SavedTrace) else child
    if isinstance(owner, dict):
        owner[name] = child
    elif not isinstance(owner, list):
        setattr(owner, name, child)
        if name == "__call__":
            type(owner).__call__ = lambda self, *args, **kwargs: self.__call__(*args, **kwargs)
    elif name.isdecimal():
        owner.extend([None] * (int(name) + 1 - len(owner)))
        owner[int(name)] = child


class _SavedTrace:
    """Its graph is imported on first use, so that a model loads even if some function has ops that we lack."""

    def __init__(self, loader: _Loader, name: str) -> None:
        self._graph, self._name = loader.graph, name
        self._saved = loader.functions[name]
        self._bound = [loader.object_at(position) for position in self._saved["bound_inputs"]]

    @functools.cached_property
    def signature(self) -> Any:
        return decode_value(self._saved["canonicalized_input_signature"])

    @functools.cached_property
    def concrete(self) -> Any:
        captures = [value.handle if isinstance(value, Variable) else value for value in self._bound]
        function = engine.import_function(self._graph, self._name, captures)
        return ConcreteFunction.restore(
            function, captures, self.signature, decode_value(self._saved["output_signature"])
        )


def _tensors_for(expected: Any, given: Any, convert: bool) -> list[Any] | None:
    """The tensors of `given`, if it fits a saved signature."""
    if isinstance(expected, TensorSpec):
        if not is_tensor(given) and not convert:
            return None
        try:
            tensor = convert_to_tensor(given, dtype_hint=expected.dtype)
        except (TypeError, ValueError):
            return None
        return [tensor] if expected.is_compatible_with(tensor) else None
    if not nest.is_nested(expected):
        return [] if not is_tensor(given) and bool(expected == given) else None
    if isinstance(expected, dict):
        if not isinstance(given, Mapping) or set(given) != set(expected):
            return None
        expected, given = list(expected.values()), [given[key] for key in expected]
    if not isinstance(given, (list, tuple)) or len(given) != len(expected):
        return None
    parts = [_tensors_for(*pair, convert) for pair in zip(expected, given)]
    return None if any(part is None for part in parts) else [tensor for part in parts for tensor in part or ()]


class RestoredFunction(Function):
    """Has no Python body: tracing it picks one of the saved traces."""

    def __init__(self, traces: list[_SavedTrace], spec: Message) -> None:
        parameters, input_signature = decode_function_spec(spec)

        def restored_function_body(*args: Any, **kwargs: Any) -> Any:
            bound = parameters.bind(*args, **kwargs)
            bound.apply_defaults()
            for convert in (False, True):
                for trace in traces:
                    tensors = _tensors_for(trace.signature, (bound.args, bound.kwargs), convert)
                    if tensors is not None:
                        concrete = trace.concrete
                        outputs = concrete._function.call([*tensors, *concrete.captured_inputs])
                        return rebuild(concrete.structured_outputs, outputs)
            options = "".join(f"\n  {trace.signature}" for trace in traces) or " none, as it was never called"
            raise errors.breaking(
                "no_saved_trace",
                ValueError(
                    f"A loaded function has only the traces that it had when it was saved, and none takes {bound.args} "
                    f"and {bound.kwargs}. They are:{options}"
                ),
            )

        restored_function_body.__signature__ = parameters  # type: ignore[attr-defined]
        super().__init__(restored_function_body, input_signature=input_signature, autograph=False)
        self._saved_traces = traces

    @property
    def concrete_functions(self) -> list[Any]:
        return [trace.concrete for trace in self._saved_traces]


@export("compat.v1.GraphDef")
class GraphDef:
    """Only for reading a file: the result is that of `Graph.as_graph_def()`."""

    def __init__(self) -> None:
        self._message = self.FromString(b"")

    @staticmethod
    def FromString(serialized: bytes) -> Any:
        return engine.Message("GraphDef", serialized)

    def ParseFromString(self, serialized: bytes) -> int:
        self._message = self.FromString(serialized)
        return len(serialized)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._message, name)


@export("graph_util.import_graph_def", "import_graph_def")
def import_graph_def(
    graph_def: Any, input_map: Any = None, return_elements: Any = None, name: str | None = None
) -> list[Any] | None:
    """Inside a function it adds all nodes. Eagerly it runs those that the returned tensors need."""
    feeds = {key: convert_to_tensor(value) for key, value in (input_map or {}).items()}
    wanted = list(return_elements or ())
    graph = engine.open_graph_def(graph_def.SerializeToString())
    with name_scope("import" if name is None else name):
        try:
            tensors = engine.import_nodes(graph, list(feeds), list(feeds.values()), wanted, not tf.executing_eagerly())
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
    return None if return_elements is None else [each if ":" in key else each.op for key, each in zip(wanted, tensors)]
