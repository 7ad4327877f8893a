"""Works out which rule of tracing an exception broke, and where."""

from __future__ import annotations

import ast
import inspect
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

from ..watch import peek
from . import syntax
from .evidence import CallbackFailure, Evidence
from .frames import KERAS, Raised, is_converted, name_of, original_of, outwards, package_of, translations, user_places
from .operands import refused_operand

if TYPE_CHECKING:
    from ..sites import Place, Sites

# The rules that a tensor breaks by having no value. One that has outlived its trace never will have.
VALUE_RULES = ("tensor_as_array", "tensor_as_bool", "tensor_as_value", "tensor_iterated", "inner_tensor_escaped")
# On either backend, what runs one branch of a tensor `if`, and what traces both.
BRANCH_RUNNERS = (("control_flow", "aug_body"), ("control_flow", "aug_orelse"), ("staged_branches", "run"))
CONDITIONALS = (("cond_v2", "cond_v2"), ("branches", "_add_conditional"))
RECURSIVE_CONDITIONALS = 8
TENSOR_ARRAY_OPS = ("TensorListGetItem", "TensorListSetItem", "TensorListStack")
TENSOR_ARRAY_METHODS = ("read", "write", "stack")
KERAS_LOOPS = ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch")


class Breach(NamedTuple):
    rule: str = ""
    subject: Any = ""
    culprit: Place | None = None


class Explanation(NamedTuple):
    """As the fact `error_explained` in docs/contributors/session.md."""

    rule: str
    subject: str
    culprit: Place | None
    node_places: list[Place]
    own_message: str
    under_keras: bool


def explain(error: BaseException, sites: Sites, evidence: Evidence) -> Explanation:
    chain = translations(error, sites)
    original = original_of(chain)
    stack = list(outwards(original.entries[-1].tb_frame)) if original.entries else []
    breach = _marked_breach(chain, evidence)
    message = "" if original.error is error else str(original.error)
    places: list[Place] = []

    # It came out of a running graph, or else out of Python.
    node = next((each.error._tfscope_node for each in chain if hasattr(each.error, "_tfscope_node")), None)
    node = node() if callable(node) else node
    callback = evidence.callback_behind(original.error)
    if node or callback:
        op, lacks_xla_kernel, places, message = node or ("", False, [], "")
        places = evidence.inside_trace(places)
        classes = {*_class_names(original.error), *(callback.classes if callback else ())}
        breach = breach or _breach_in_graph(classes, op, lacks_xla_kernel, places, sites)
        if callback:
            places, message = [*places, *callback.places], callback.text
    elif _runs_keras_loop_in_trace(stack):
        breach = Breach("eager_only")
    elif breach is None or breach.rule in ("tensor_as_bool", "tensor_iterated"):
        breach = _breach_in_python(original, breach, sites, evidence)

    # Whatever was asked of a tensor whose trace has ended, the fault is that it was kept.
    rule, subject, culprit = breach or Breach()
    if peek.sort_of(subject) is peek.SYMBOLIC:
        if rule in VALUE_RULES and evidence.has_finished(subject.graph):
            rule, culprit = "tensor_escaped", None
        subject = subject.name
    under_keras = any(package_of(frame) in KERAS for frame in stack)
    return Explanation(rule, subject if type(subject) is str else "", culprit, places, message, under_keras)


def _marked_breach(chain: list[Raised], evidence: Evidence) -> Breach | None:
    for raised in chain:
        evidence.mark(raised.error)
        if hasattr(raised.error, "_tfscope_rule"):
            return Breach(*raised.error._tfscope_rule)
    return None


def describe_callback(error: BaseException, sites: Sites) -> CallbackFailure:
    chain = translations(error, sites)
    original = original_of(chain).error
    return CallbackFailure(_class_names(original), f"{type(original).__name__}: {original}", user_places(chain))


def _class_names(error: BaseException) -> set[str]:
    return {kind.__name__ for kind in type(error).__mro__}


def _breach_in_graph(
    classes: set[str], op: str, lacks_xla_kernel: bool, places: list[Place], sites: Sites
) -> Breach | None:
    if lacks_xla_kernel:
        return Breach("xla_lacks_op", op)
    if op == "IteratorGetNext" and "OutOfRangeError" in classes:
        classes = {*classes, "StopIteration"}  # What `next` raises eagerly.
    for file, line, function in reversed(places):
        if try_line := syntax.line_of_try_for(classes, syntax.statements_around(sites, file, line), line):
            return Breach("except_cannot_catch", culprit=(file, try_line, function))
    # tf.map_fn and gradients have arrays of their own, which are not the user's to mend.
    statements = syntax.statements_around(sites, *places[-1][:2]) if places and op in TENSOR_ARRAY_OPS else []
    is_users = statements and syntax.calls_method(statements[-1], TENSOR_ARRAY_METHODS)
    return Breach("tensor_array_index") if is_users else None


def _runs_keras_loop_in_trace(stack: list[Any]) -> bool:
    """Keras's loops read the results of each step, in ways that differ from release to release."""
    inside = list(itertools.takewhile(lambda frame: frame.f_code.co_name != "func_graph_from_py_func", stack))
    is_loop = any(package_of(frame) in KERAS and frame.f_code.co_name in KERAS_LOOPS for frame in inside)
    return is_loop and len(inside) < len(stack)


def _breach_in_python(raised: Raised, marked: Breach | None, sites: Sites, evidence: Evidence) -> Breach | None:
    if raised.user is None:
        return marked
    frame, error = raised.user.tb_frame, raised.error
    statements = syntax.statements_around(sites, *raised.places[-1][:2])
    if not statements:
        return marked
    if marked is not None:
        if is_converted(frame) or not syntax.is_control_flow(statements[-1]):
            return marked
        return _why_unconverted(frame, marked, sites, evidence)
    if isinstance(error, RecursionError):
        conditionals = sum(name_of(each) in CONDITIONALS for each in outwards(frame))
        return Breach("endless_recursion") if conditionals >= RECURSIVE_CONDITIONALS else None
    if isinstance(statements[-1], ast.Raise):
        is_branch = raised.user is raised.entries[-1] and frame.f_back and name_of(frame.f_back) in BRANCH_RUNNERS
        return Breach("raise_in_branch") if is_branch else None
    if isinstance(error, AttributeError) and _has_lost_its_instance(frame, statements):
        return Breach("instance_deleted")
    if isinstance(error, (TypeError, ValueError, AttributeError)) and (refused := refused_operand(raised, statements)):
        return Breach(*refused)
    return None


def _why_unconverted(frame: Any, marked: Breach, sites: Sites, evidence: Evidence) -> Breach:
    """What an unconverted function calls is not converted either, so the reason may lie with a caller."""
    if peek.sort_of(marked.subject) is peek.SYMBOLIC and evidence.has_finished(marked.subject.graph):
        return marked
    for caller in outwards(frame):
        code, place = caller.f_code, sites.locate(caller)
        if place is None or is_converted(caller):
            break
        is_generator = code.co_flags & inspect.CO_GENERATOR and not code.co_name.startswith("<")
        if is_generator or code in evidence.given_up:
            sort, line = syntax.obstacle_in(sites, code) or ("", code.co_firstlineno)
            return Breach("not_converted", sort, (place[0], line, place[2]))
    return Breach("autograph_off")


def _has_lost_its_instance(frame: Any, statements: list[Any]) -> bool:
    """Whether the statement reads an attribute of a method's first parameter, and that is None."""
    for owner, method in zip(statements, statements[1:]):
        if isinstance(owner, ast.ClassDef) and isinstance(method, ast.FunctionDef) and method.args.args:
            name = method.args.args[0].arg
            is_static = any(getattr(each, "id", "") == "staticmethod" for each in method.decorator_list)
            reads = (node.value for node in syntax.own_nodes(statements[-1]) if isinstance(node, ast.Attribute))
            is_read = any(getattr(read, "id", "") == name for read in reads)
            return is_read and not is_static and frame.f_locals.get(name, name) is None
    return False
