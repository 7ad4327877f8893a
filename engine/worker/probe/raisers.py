"""Marks TensorFlow's exceptions with the rule that each is raised for, which shows in the function that raises it.

TensorFlow and Keras take their own frames out of a traceback on its way up, so the marking is done as they begin to.
"""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

from ..failures.frames import entries_of, package_of
from .internals import find

if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from ..recording import Recording
    from ..wrapping import Hook

# By module and function: the rule, and the local that holds the tensor at fault. These do nothing but check that rule.
CHECKERS = {
    "tensor._disallow_bool_casting": ("tensor_as_bool", "self"),
    "tensor._disallow_iteration": ("tensor_iterated", "self"),
    "func_graph._validate_in_scope": ("inner_tensor_escaped", "tensor"),
    "func_graph.check_func_mutation": ("argument_changed", ""),
    "func_graph.deref": ("variable_deleted", ""),
    "polymorphic_function.invalid_creator_scope": ("variable_created_late", ""),
    "lift_to_graph.lift_to_graph": ("variable_from_graph_tensor", ""),
    "control_flow._verify_tf_condition": ("condition_not_boolean", ""),
    "control_flow._verify_tf_cond_branch_vars": ("branches_disagree", ""),
    "control_flow._verify_tf_cond_vars": ("branches_disagree", ""),
    "cond_v2._check_same_outputs": ("branches_disagree", ""),
    "control_flow.verify_tf_loop_vars": ("loop_variable_changed", ""),
    "while_v2._check_shapes_compat": ("loop_variable_changed", ""),
    "while_v2._check_inputs_outputs_types_match": ("loop_variable_changed", ""),
}
# Likewise, by class too, for functions that have other work: they count only if the exception starts in them.
RAISERS = {
    ("tensor.__array__", "NotImplementedError"): ("tensor_as_array", "self"),
    ("resource_variable_ops.numpy", "NotImplementedError"): ("tensor_as_array", ""),
    ("tensor.__len__", "TypeError"): ("tensor_as_value", "self"),
    ("trace_type_builder.from_value", "TypeError"): ("unhashable_argument", ""),
    ("func_graph.convert", "TypeError"): ("unreturnable", ""),
    ("polymorphic_function._call", "ValueError"): ("variable_created_late", ""),
    ("polymorphic_function._get_concrete_function_garbage_collected", "ValueError"): ("variable_created_late", ""),
    ("concrete_function._call_impl", "TypeError"): ("concrete_misfit", ""),
    ("function_deserialization.restored_function_body", "ValueError"): ("no_saved_trace", ""),
    ("control_flow.guarded_test", "NotImplementedError"): ("loop_became_tensor", ""),
    ("control_flow.guarded_extra_test", "NotImplementedError"): ("loop_became_tensor", ""),
    ("control_flow.verify_loop_init_vars", "NotImplementedError"): ("return_in_loop", ""),
    ("control_flow.verify_loop_init_vars", "ValueError"): ("loop_variable_unset", ""),
    ("constant_op._tensor_shape_tensor_conversion_function", "ValueError"): ("open_dimension", ""),
    ("tensor_shape.as_list", "ValueError"): ("unknown_rank", ""),
    ("tensor_shape.__len__", "ValueError"): ("unknown_rank", ""),
    ("tensor_shape.__iter__", "ValueError"): ("unknown_rank", ""),
    ("dataset_ops.as_numpy_iterator", "RuntimeError"): ("eager_only", ""),
    ("ops._create_c_op", "ValueError"): ("", ""),
}
KERAS_TENSOR_USES = ("__tf_tensor__", "__array__", "__bool__", "__float__", "__int__", "__iter__", "__len__")


class Mark(tuple):
    """It leaves its tensor behind when the exception is pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self[:1],)


def _name_of(frame: FrameType) -> str:
    """Empty for a frame that is not TensorFlow's or Keras's."""
    package, _, module = str(frame.f_globals.get("__name__")).partition(".")
    is_theirs = package in ("tensorflow", "keras", "tf_keras")
    return f"{module.rpartition('.')[2]}.{frame.f_code.co_name}" if is_theirs else ""


def _is_symbolic(value: Any) -> bool:
    return isinstance(value, find("python.framework.ops", "SymbolicTensor"))


def mark(error: Any) -> None:
    # Before Python 3.11, our hooks cannot take their frames out.
    frames = [entry.tb_frame for entry in entries_of(error) if package_of(entry.tb_frame) != "tfscope_worker"]
    if frames and not hasattr(error, "_tfscope_rule"):
        names = [_name_of(frame) for frame in frames]
        breach = _by_table(error, names, frames) or _by_values(error, names[-1], frames[-1].f_locals)
        if breach := breach or _of_call(error, names, frames):
            error._tfscope_rule = Mark(breach)


def _by_table(error: BaseException, names: list[str], frames: list[FrameType]) -> tuple[str, Any] | None:
    if known := RAISERS.get((names[-1], type(error).__name__)):
        return known[0], frames[-1].f_locals.get(known[1], "")
    for name, frame in zip(names, frames):
        if name in CHECKERS and not isinstance(error, RecursionError):
            return CHECKERS[name][0], frame.f_locals.get(CHECKERS[name][1], "")
    return None


def _by_values(error: BaseException, raiser: str, values: dict[str, Any]) -> tuple[str, Any] | None:
    """For functions that raise the same class for several reasons."""
    if raiser == "tensor.__getattr__" and values["name"] == "numpy" and _is_symbolic(values["self"]):
        return "tensor_as_array", values["self"]
    if raiser == "tensor.__hash__" and _is_symbolic(values["self"]):
        return "tensor_as_value", values["self"]
    if raiser == "execute.quick_execute" and isinstance(error, TypeError):
        return next((("tensor_escaped", each) for each in values["inputs"] if _is_symbolic(each)), None)
    if raiser == "resource_variable_ops._init_from_args" and _is_symbolic(values["initial_value"]):
        return "variable_from_graph_tensor", ""
    if raiser.startswith("keras_tensor.") and raiser.partition(".")[2] in KERAS_TENSOR_USES:
        return "keras_placeholder", ""
    return None


def _of_call(error: BaseException, names: list[str], frames: list[FrameType]) -> tuple[str, Any] | None:
    """What goes wrong between the user's call and the graph."""
    if "polymorphic_function.__get__" in names[-2:] and isinstance(error, TypeError):
        values = frames[names.index("polymorphic_function.__get__")].f_locals
        if type(values["instance"]).__hash__ is None:
            return "unhashable_instance", str(values["self"]._name)
    if "function_type.bind_with_defaults" in names[:-1]:
        # It binds, which is plain Python, and then casts each argument to its spec.
        step = frames[names.index("function_type.bind_with_defaults") + 1]
        if step.f_code.co_name.endswith("cast"):
            is_concrete = _name_of(_caller(step, 4)) == "concrete_function._call_with_structured_signature"
            return "concrete_misfit" if is_concrete else "signature_misfit", ""
    if names[-1] == "execute.quick_execute" and "concrete_function._call_flat" in names:
        values = frames[names.index("concrete_function._call_flat")].f_locals
        if any(given.dtype != own.dtype for given, own in zip(values["tensor_inputs"], values["self"].inputs)):
            return "concrete_misfit", ""
    return None


def _caller(frame: FrameType, levels: int) -> FrameType:
    for _ in range(levels):
        frame = frame.f_back or frame
    return frame


def hook_filter(recording: Recording, original: Hook) -> Hook:
    def filter_frames(traceback: TracebackType) -> Any:
        if recording.active:
            try:
                with contextlib.suppress(RecursionError):
                    recording.evidence.mark(sys.exc_info()[1])
            except Exception as fault:
                recording.fail(fault)
        return original(traceback)

    return filter_frames
