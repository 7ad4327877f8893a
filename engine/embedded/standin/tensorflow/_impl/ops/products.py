"""Matrix products and contractions."""

from __future__ import annotations

import math
import numbers
import re
from collections import Counter
from typing import Any

from tensorflow._impl.core.api import Tensor, convert_to_tensor, is_tensor, op, scope
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import DTypeLike, Name, TensorLike, positive_axis
from tensorflow._impl.ops.arithmetic import conj


@export("linalg.matmul", "matmul")
def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: DTypeLike = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: Name = None,
) -> Tensor:
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("A factor can be transposed or adjoint, but not both.")
    with scope(name, "MatMul") as name:
        a = convert_to_tensor(a, name="a")
        b = convert_to_tensor(b, dtype_hint=a.dtype, name="b")
        if output_type is not None:
            a, b = shapes.cast(a, output_type), shapes.cast(b, output_type)
        flip_a, flip_b = bool(transpose_a or adjoint_a) or None, bool(transpose_b or adjoint_b) or None
        # MatMul can only transpose, and BatchMatMulV2 can only take adjoints.
        if all(rank is not None and rank <= 2 for rank in (a.ndim, b.ndim)):
            a, b = conj(a) if adjoint_a else a, conj(b) if adjoint_b else b
            return op("MatMul", a, b, transpose_a=flip_a, transpose_b=flip_b, name=name)
        a, b = conj(a) if transpose_a else a, conj(b) if transpose_b else b
        return op("BatchMatMulV2", a, b, adj_x=flip_a, adj_y=flip_b, name=name)


@export("linalg.matvec")
def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: Name = None,
) -> Tensor:
    with scope(name, "MatVec"):
        return shapes.squeeze(matmul(a, shapes.expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def _contracted_axes(axes: Any, a: Tensor) -> tuple[list[int], list[int]]:
    if isinstance(axes, numbers.Integral):
        count = int(axes)
        if not 0 <= count <= a.ndim:
            raise ValueError(f"{count} axes of a tensor of shape {a.shape} cannot be contracted.")
        return list(range(a.ndim - count, a.ndim)), list(range(count))
    if is_tensor(axes):
        raise unsupported("tf.tensordot with axes in a tensor")
    if len(axes) != 2:
        raise ValueError("axes must be a count, or a pair with the axes of each tensor.")
    left, right = ([int(side)] if isinstance(side, numbers.Integral) else list(side) for side in axes)
    if len(left) != len(right):
        raise ValueError(f"The axes to contract must pair up, but they are {left} and {right}.")
    return left, right


def _as_matrix(x: Tensor, contracted: list[int], contracted_first: bool) -> tuple[Tensor, list[Any]]:
    """The tensor with its free axes merged and its contracted ones merged, and the sizes of the free ones."""
    contracted = [positive_axis(axis, x.ndim) for axis in contracted]
    free = [axis for axis in range(x.ndim) if axis not in contracted]
    groups = (contracted, free) if contracted_first else (free, contracted)
    dynamic = shapes.shape(x) if None in x._dims else None
    sizes = [size if dynamic is None or size is not None else dynamic[axis] for axis, size in enumerate(x._dims)]
    if dynamic is None:
        merged = [math.prod(sizes[axis] for axis in group) for group in groups]
    else:  # As in TensorFlow, sizes that do not fit are then found only when the graph runs.
        merged = [
            op("Prod", op("GatherV2", dynamic, convert_to_tensor(group, dynamic.dtype), 0), [0]) for group in groups
        ]
    if (order := groups[0] + groups[1]) != sorted(order):
        x = shapes.transpose(x, order)
    if dynamic is not None or list(x._dims) != merged:
        x = shapes.reshape(x, merged)
    return x, [sizes[axis] for axis in free]


@export("linalg.tensordot", "tensordot")
def tensordot(a: TensorLike, b: TensorLike, axes: Any, name: Name = None) -> Tensor:
    with scope(name, "Tensordot") as name:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        if a.ndim is None or b.ndim is None:
            raise unsupported("tf.tensordot on a tensor of unknown rank")
        axes_a, axes_b = _contracted_axes(axes, a)
        (a, free_a), (b, free_b) = _as_matrix(a, axes_a, False), _as_matrix(b, axes_b, True)
        product, sizes = matmul(a, b), free_a + free_b
        if not any(map(is_tensor, sizes)) and list(product._dims) == sizes:
            return product
        return shapes.reshape(product, sizes, name=name)


def _parse_equation(equation: str, count: int) -> tuple[list[str], str]:
    """The subscripts of each operand and of the result, with "." for an ellipsis."""
    term = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
    match = re.fullmatch(rf"({term}(?:,{term})*)(?:->({term}))?", equation.replace(" ", ""))
    if not match:
        raise ValueError(f"{equation!r} is not an einsum equation.")
    terms = match[1].replace("...", ".").split(",")
    if len(terms) != count:
        raise ValueError(f"{equation!r} has {len(terms)} operands, but {count} were given.")
    uses = Counter("".join(terms))
    if match[2] is None:
        return terms, "." * ("." in uses) + "".join(
            sorted(label for label in uses if uses[label] == 1 and label != ".")
        )
    result = match[2].replace("...", ".")
    if len(set(result)) != len(result) or not set(result) <= {".", *uses}:
        raise ValueError(f"The result of {equation!r} names an axis twice, or one that no operand has.")
    return terms, result


@export("linalg.einsum", "einsum")
def einsum(equation: str, *inputs: TensorLike, optimize: Any = "greedy", name: Name = None) -> Tensor:
    terms, result = _parse_equation(equation, len(inputs))

    def contract(operands: list[TensorLike], subscripts: list[str], kept: str) -> Tensor:
        return op("Einsum", operands, equation=f"{','.join(subscripts)}->{kept}".replace(".", "..."))

    with scope(name, "einsum"):
        operands = list(inputs)
        while len(operands) > 2:
            later = "".join(terms[2:]) + result
            kept = "".join(label for label in dict.fromkeys(terms[0] + terms[1]) if label in later)
            operands[:2], terms[:2] = [contract(operands[:2], terms[:2], kept)], [kept]
        return contract(operands, terms, result)
