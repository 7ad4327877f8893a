"""Python itself refuses some uses of a symbolic tensor, or of an open dimension's None, so no library frame shows it.

They are found in the failing statement: an expression counts if, with the values that the frame holds, it cannot work.
"""

from __future__ import annotations

import ast
import itertools
import re
import types
from collections.abc import Iterator
from typing import Any

from ..source.statements import ATTRIBUTE, FUNCTIONS, ITEM
from ..watch import peek
from ..watch.peek import UNKNOWN
from .frames import KERAS, Raised, is_converted, module_of, package_of
from .syntax import own_nodes

# Packages that work on numbers, arrays, text and files, and know nothing of graphs.
PLAIN_PACKAGES = frozenset(
    "math cmath random statistics re json io _io os posix posixpath genericpath pathlib wave time numpy scipy pandas "
    "PIL cv2 imageio skimage sklearn matplotlib librosa soundfile nibabel h5py".split()
)
NUMBER_BUILTINS = (round, chr, complex)
# AutoGraph replaces these by ops.
OVERLOADED_BUILTINS = (int, float, range)
# These describe shapes, in which None is at home.
SHAPE_MAKERS = ("TensorShape", "TensorSpec", "RaggedTensorSpec", "SparseTensorSpec", "ensure_shape", "Input")
NUMBER_FORMAT = re.compile(r"%[-+ #0-9.]*[deEfgGix]|\{[^{}]*:[^{}]+\}")
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def refused_operand(raised: Raised, statements: list[Any]) -> tuple[str, Any] | None:
    """The rule and the tensor at fault. `statements` are those around the user's innermost line."""
    assert raised.user is not None
    operands = Operands(raised.user.tb_frame, statements)
    by_python = not any(map(_is_framework_api, raised.library_frames))
    for node in _suspects(raised.user, statements[-1]):
        if by_python and (tensor := operands.assigned_into(node)) is not None:
            return "item_assignment", tensor
        if by_python and (tensor := operands.needed_as_value(node)) is not None:
            return "tensor_as_value", tensor
        if any(map(operands.is_open_dimension, operands.needed_as_numbers(node))):
            return "open_dimension", ""
    return None


def _is_framework_api(frame: types.FrameType) -> bool:
    is_transparent = ".autograph." in module_of(frame) or frame.f_code.co_name == "__getattr__"
    return package_of(frame) in ("tensorflow", *KERAS) and not is_transparent


def _suspects(entry: types.TracebackType, statement: ast.AST) -> list[Any]:
    """The expression that failed, where Python says which, and otherwise all of the statement's."""
    nodes = [node for node in own_nodes(statement) if hasattr(node, "end_col_offset")]
    code = entry.tb_frame.f_code
    if not hasattr(code, "co_positions") or "__autograph_generated" in code.co_filename:
        return nodes
    _, line, _, column = next(itertools.islice(code.co_positions(), entry.tb_lasti // 2, None))
    return [node for node in nodes if (node.end_lineno, node.end_col_offset) == (line, column)]


def _package_of(callee: Any) -> str:
    is_function = isinstance(callee, (types.FunctionType, types.BuiltinFunctionType, type))
    if not is_function and not str(type(callee).__module__).startswith(("numpy", "tensorflow")):
        return ""
    return str(getattr(callee, "__module__", None) or type(callee).__module__).partition(".")[0]


def _is_among(value: Any, candidates: tuple[Any, ...]) -> bool:
    return any(value is each for each in candidates)


class Operands:
    """Evaluates what it can of an expression in a frame, and runs none of the user's code."""

    def __init__(self, frame: types.FrameType, statements: list[Any]) -> None:
        self._names = {**frame.f_builtins, **frame.f_globals, **frame.f_locals}
        self._builtins = NUMBER_BUILTINS + (() if is_converted(frame) else OVERLOADED_BUILTINS)
        self._function = next((each for each in statements if isinstance(each, FUNCTIONS)), None)

    def value(self, node: Any) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self._names.get(node.id, UNKNOWN)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -number if type(number := self.value(node.operand)) is int else UNKNOWN
        if isinstance(node, ast.Attribute) and (owner := self.value(node.value)) is not UNKNOWN:
            return peek.take(owner, (ATTRIBUTE, node.attr))
        if isinstance(node, ast.Subscript) and type(key := self.value(node.slice)) in (int, str):
            owner = self.value(node.value)
            return UNKNOWN if owner is UNKNOWN else peek.take(owner, (ITEM, key))
        return UNKNOWN

    # Tensors

    def tensor(self, node: Any) -> Any:
        """The symbolic tensor that the expression is, or is computed from by ops. Otherwise None."""
        value = self.value(node)
        if value is not UNKNOWN:
            return value if peek.sort_of(value) is peek.SYMBOLIC else None
        parts: list[Any] = []
        if isinstance(node, ast.BinOp):
            parts = [node.left, node.right]
        elif isinstance(node, ast.UnaryOp):
            parts = [node.operand]
        elif isinstance(node, ast.Subscript):
            parts = [node.value]
        elif isinstance(node, ast.Call):
            callee = self.value(node.func)
            if _package_of(callee) == "tensorflow" or _is_among(callee, (int, float)):
                parts = node.args
        return self._first_tensor(parts)

    def _first_tensor(self, nodes: list[Any]) -> Any:
        return next((tensor for tensor in map(self.tensor, nodes) if tensor is not None), None)

    def assigned_into(self, node: Any) -> Any:
        target = node.target if isinstance(node, ast.AugAssign) else node
        if isinstance(target, ast.Subscript) and isinstance(target.ctx, ast.Store):
            owner = self.value(target.value)
            if peek.sort_of(owner) in (peek.SYMBOLIC, peek.TENSOR, peek.VARIABLE):
                return owner
        return None

    def needed_as_value(self, node: Any) -> Any:
        return self._first_tensor(list(self._python_values_in(node)))

    def _python_values_in(self, node: Any) -> Iterator[Any]:
        if isinstance(node, ast.Subscript) and self._is_python_sequence(node.value):
            index = node.slice
            yield from (index.lower, index.upper, index.step) if isinstance(index, ast.Slice) else [index]
        elif isinstance(node, ast.JoinedStr):
            yield from (part.value for part in node.values if isinstance(part, ast.FormattedValue) and part.format_spec)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and self._formats_numbers(node.left):
            yield from node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
        elif isinstance(node, ast.Attribute) and hasattr(str, node.attr) and not node.attr.startswith("_"):
            if (tensor := self.tensor(node.value)) is not None and tensor.dtype.name == "string":
                yield node.value
        elif isinstance(node, ast.Call):
            callee = self.value(node.func)
            method = node.func if isinstance(node.func, ast.Attribute) else None
            formats = method and method.attr == "format" and self._formats_numbers(method.value)
            if formats or _is_among(callee, self._builtins) or _package_of(callee) in PLAIN_PACKAGES:
                yield from node.args

    def _formats_numbers(self, node: Any) -> bool:
        """A tensor has a text for `%s` and `{}`, but no digits."""
        return type(text := self.value(node)) is str and NUMBER_FORMAT.search(text) is not None

    def _is_python_sequence(self, node: Any) -> bool:
        value = self.value(node)
        return isinstance(node, (ast.List, ast.Tuple)) or type(value) is str or peek.sort_of(value) is peek.SEQUENCE

    # Open dimensions

    def needed_as_numbers(self, node: Any) -> Iterator[Any]:
        if isinstance(node, ast.BinOp):
            yield from (node.left, node.right)
        elif isinstance(node, ast.AugAssign):
            yield node.value
        elif isinstance(node, ast.Compare) and all(isinstance(each, ORDERINGS) for each in node.ops):
            yield from (node.left, *node.comparators)
        elif isinstance(node, ast.Call):
            callee = self.value(node.func)
            takes_sizes = _package_of(callee) in ("tensorflow", "numpy", "math", *KERAS)
            if (
                _is_among(callee, OVERLOADED_BUILTINS)
                or takes_sizes
                and getattr(callee, "__name__", "") not in SHAPE_MAKERS
            ):
                for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
                    yield from argument.elts if isinstance(argument, (ast.List, ast.Tuple)) else [argument]

    def is_open_dimension(self, node: Any) -> bool:
        if isinstance(node, ast.Name):
            return self.value(node) is None and self._comes_from_a_shape(node.id)
        if not isinstance(node, ast.Subscript):
            return False
        dimensions, axis = self._dimensions(node.value), self.value(node.slice)
        return type(axis) is int and -len(dimensions) <= axis < len(dimensions) and dimensions[axis] is None

    def _dimensions(self, node: Any) -> list[Any]:
        """Of the shape that the expression gives. Empty if it gives none."""
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "as_list":
            return self._dimensions(node.func.value)
        shape = self.value(node)
        if (owner := _owner_of_shape(node)) is not None and peek.sort_of(tensor := self.value(owner)) is peek.SYMBOLIC:
            shape = tensor.shape
        if type(shape).__name__ == "TensorShape":
            return shape.as_list() if shape.rank else []
        is_copy = type(shape) in (list, tuple) and isinstance(node, ast.Name) and self._comes_from_a_shape(node.id)
        return list(shape) if is_copy else []

    def _comes_from_a_shape(self, name: str) -> bool:
        """Whether each assignment to the name, in the function, reads a tensor's static shape."""
        sources = [
            node.value
            for node in (ast.walk(self._function) if self._function else ())
            if isinstance(node, ast.Assign)
            for target in node.targets
            if any(getattr(part, "id", None) == name for part in getattr(target, "elts", [target]))
        ]
        return bool(sources) and all(any(map(_owner_of_shape, ast.walk(source))) for source in sources)


def _owner_of_shape(node: ast.AST) -> ast.AST | None:
    """The `x` of `x.shape` or `x.get_shape()`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get_shape":
        return node.func.value
    return node.value if isinstance(node, ast.Attribute) and node.attr == "shape" else None
