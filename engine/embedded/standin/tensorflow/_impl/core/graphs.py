"""tf.Graph and tf.Operation: the methods that read a graph."""

from __future__ import annotations

from typing import Any

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from .native_methods import extend
from .tensor_shape import TensorShape

FuncGraph: Any = export("Graph")(engine.FuncGraph)
Operation: Any = export("Operation")(engine.Operation)


@extend(engine.FuncGraph)
class _GraphMethods:
    building_function = True
    # Set on the graph of a concrete function.
    inputs = outputs = ()
    structured_outputs = None

    @property
    def outer_graph(self: Any) -> Any:
        return self._outer

    @property
    def operations(self: Any) -> list[Any]:
        return self.get_operations()

    @property
    def captures(self: Any) -> list[tuple[Any, Any]]:
        return list(zip(self.external_captures, self.internal_captures))

    @property
    def variables(self: Any) -> tuple[Any, ...]:
        from .variables import variable_of

        return tuple(variable for variable in map(variable_of, self.external_captures) if variable is not None)

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def as_graph_def(self: Any, from_version: Any = None, add_shapes: bool = False) -> Any:
        return engine.Message("GraphDef", self._serialize(add_shapes))

    def num_operations(self: Any) -> int:
        return len(self.get_operations())

    def get_name_scope(self: Any) -> str:
        return self._name_scope.rstrip("/")

    def get_operation_by_name(self: Any, name: str) -> Any:
        if ":" in name:
            raise ValueError(f"{name!r} names a tensor, not an operation")
        found = self._find_operation(name)
        if found is None:
            raise KeyError(f"the graph has no operation named {name!r}")
        return found

    def get_tensor_by_name(self, name: str) -> Any:
        node, colon, index = name.partition(":")
        if not colon or not index.isdigit():
            raise ValueError(f"{name!r} does not name a tensor, as 'node:0' does")
        outputs = self.get_operation_by_name(node).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"{node!r} has only {len(outputs)} outputs")
        return outputs[int(index)]

    def as_graph_element(self, obj: Any) -> Any:
        if not isinstance(obj, str):
            return obj
        return self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)

    def __str__(self: Any) -> str:
        return f"FuncGraph(name={self.name}, id={id(self)})"


@extend(engine.Operation)
class _OperationMethods:
    @property
    def node_def(self: Any) -> Any:
        return engine.Message("NodeDef", self._serialize())

    @property
    def traceback(self: Any) -> list[Any]:
        """The user's frames that made it. They are known only while tfscope is recording."""
        import traceback

        return [traceback.FrameSummary(*place) for place in engine.recorder.stack_of(self._site)] if self._site else []

    def values(self: Any) -> tuple[Any, ...]:
        return tuple(self.outputs)

    def get_attr(self: Any, name: str) -> Any:
        attrs = self._attrs()
        if name not in attrs:
            raise ValueError(f"the operation {self.name!r} has no attribute {name!r}")
        if isinstance(attrs[name], (engine.Tensor, TensorShape)):
            return getattr(self.node_def.attr[name], "shape" if isinstance(attrs[name], TensorShape) else "tensor")
        return attrs[name]

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self: Any) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


lacks(
    FuncGraph,
    "tf.Graph",
    "Dismantle add_capture add_to_collection add_to_collections capture_call_time_value clear_collection "
    "collections colocate_with container control_dependencies create_op deferred_external_captures "
    "deferred_internal_captures device finalize finalized function_captures get get_all_collection_keys "
    "get_collection get_collection_ref gradient_override_map graph_def_versions is_feedable is_fetchable "
    "mark_as_unsaveable name_scope new_operations op_def_for_type output_shapes output_types "
    "prevent_feeding prevent_fetching replace_capture replace_capture_with_deferred_capture saveable saving_errors "
    "seed switch_to_thread_local variable_captures version watch_variable",
)
lacks(Operation, "tf.Operation", "colocation_groups experimental_set_type from_node_def op_def run")
