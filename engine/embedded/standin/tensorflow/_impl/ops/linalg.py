"""Parts of matrices, solvers and decompositions."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tensorflow._impl.core.api import Tensor, convert_to_tensor, dtypes, op, scope
from tensorflow._impl.exports import export
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import Name, TensorLike, export_op
from tensorflow._impl.ops.creation import eye, range_
from tensorflow._impl.ops.joining import concat, stack, unstack
from tensorflow._impl.ops.products import matmul
from tensorflow._impl.ops.reductions import reduce_max, reduce_prod, reduce_sum

export_op("MatrixBandPart", "linalg.band_part")
export_op("MatrixDeterminant", "linalg.det")

cholesky = export_op("Cholesky", "linalg.cholesky")


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


@export("linalg.matrix_transpose")
def matrix_transpose(a: TensorLike, name: Name = "matrix_transpose", conjugate: bool = False) -> Tensor:
    with scope(name, "matrix_transpose"):
        a = convert_to_tensor(a, name="a")
        if a.ndim is None:
            rank = shapes.rank(a)
            return shapes.transpose(a, concat([range_(rank - 2), [rank - 1, rank - 2]], 0), conjugate)
        if a.ndim < 2:
            raise ValueError(f"A matrix has rank 2 or more, but the shape is {a.shape}.")
        return shapes.transpose(a, [*range(a.ndim - 2), a.ndim - 1, a.ndim - 2], conjugate)


@export("linalg.adjoint")
def adjoint(matrix: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "adjoint"):
        return matrix_transpose(matrix, conjugate=True)


def _padding_for(x: TensorLike, padding_value: TensorLike) -> TensorLike:
    return bool(padding_value) if getattr(x, "dtype", None) == dtypes.bool else padding_value


@export("linalg.diag")
def diag(
    diagonal: TensorLike,
    name: Name = "diag",
    k: TensorLike = 0,
    num_rows: TensorLike = -1,
    num_cols: TensorLike = -1,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    padding = _padding_for(diagonal, padding_value)
    return op("MatrixDiagV3", diagonal, k, num_rows, num_cols, padding, align=align, name=name)


@export("linalg.diag_part")
def diag_part(
    input: TensorLike,
    name: Name = "diag_part",
    k: TensorLike = 0,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    return op("MatrixDiagPartV3", input, k, _padding_for(input, padding_value), align=align, name=name)


@export("linalg.set_diag")
def set_diag(
    input: TensorLike, diagonal: TensorLike, name: Name = "set_diag", k: TensorLike = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    return op("MatrixSetDiagV3", input, diagonal, k, align=align, name=name)


@export("linalg.tensor_diag")
def tensor_diag(diagonal: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Diag"):
        sizes = shapes.shape(diagonal)
        return shapes.reshape(diag(shapes.reshape(diagonal, [-1])), concat([sizes, sizes], 0))


@export("linalg.tensor_diag_part")
def tensor_diag_part(input: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "DiagPart"):
        sizes = shapes.shape(input)[: shapes.rank(input) // 2]
        return shapes.reshape(diag_part(shapes.reshape(input, [reduce_prod(sizes)] * 2)), sizes)


@export("linalg.trace")
def trace(x: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Trace") as name:
        return reduce_sum(diag_part(convert_to_tensor(x, name="x")), [-1], name=name)


@export("linalg.cross")
def cross(a: TensorLike, b: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "Cross"):
        (ax, ay, az), (bx, by, bz) = unstack(a, 3, -1), unstack(b, 3, -1)
        return stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)


@export("linalg.slogdet")
def slogdet(input: TensorLike, name: Name = None) -> LogMatrixDeterminant:
    return LogMatrixDeterminant(*op("LogMatrixDeterminant", input, name=name))


@export("linalg.logdet")
def logdet(matrix: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "logdet"):
        return 2.0 * reduce_sum(op("Log", diag_part(cholesky(matrix))), [-1])


@export("linalg.inv")
def inv(input: TensorLike, adjoint: bool = False, name: Name = None) -> Tensor:
    return op("MatrixInverse", input, adjoint=adjoint, name=name)


@export("linalg.solve")
def solve(matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: Name = None) -> Tensor:
    return op("MatrixSolve", matrix, rhs, adjoint=adjoint, name=name)


@export("linalg.triangular_solve")
def triangular_solve(
    matrix: TensorLike, rhs: TensorLike, lower: bool = True, adjoint: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "triangular_solve"):
        return op("MatrixTriangularSolve", matrix, rhs, lower=lower, adjoint=adjoint)


@export("linalg.cholesky_solve")
def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "cholesky_solve"):
        return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


@export("linalg.qr")
def qr(input: TensorLike, full_matrices: bool = False, name: Name = None) -> Qr:
    return Qr(*op("Qr", input, full_matrices=full_matrices, name=name))


@export("linalg.svd")
def svd(tensor: TensorLike, full_matrices: bool = False, compute_uv: bool = True, name: Name = None) -> Any:
    values, left, right = op("Svd", tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    return (values, left, right) if compute_uv else values


@export("linalg.eigh")
def eigh(tensor: TensorLike, name: Name = None) -> tuple[Tensor, Tensor]:
    return tuple(op("SelfAdjointEigV2", tensor, name=name))


@export("linalg.eigvalsh")
def eigvalsh(tensor: TensorLike, name: Name = None) -> Tensor:
    return op("SelfAdjointEigV2", tensor, compute_v=False, name=name)[0]


def _singular_value_floor(a: Tensor, values: Tensor, relative: TensorLike, slack: int) -> Tensor:
    if relative is None:
        longest = shapes.cast(reduce_max(shapes.shape(a)[-2:]), a.dtype)
        relative = longest * (slack * np.finfo(a.dtype.as_numpy_dtype).eps)
    return shapes.expand_dims(reduce_max(values, -1) * relative, -1)


@export("linalg.pinv")
def pinv(a: TensorLike, rcond: TensorLike = None, validate_args: bool = False, name: Name = None) -> Tensor:
    with scope(name, "pinv"):
        a = convert_to_tensor(a, name="a")
        values, left, right = svd(a)
        values = op("SelectV2", values > _singular_value_floor(a, values, rcond, 10), values, np.inf)
        return matmul(right / shapes.expand_dims(values, -2), left, adjoint_b=True)


@export("linalg.matrix_rank")
def matrix_rank(a: TensorLike, tol: TensorLike = None, validate_args: bool = False, name: Name = None) -> Tensor:
    with scope(name, "matrix_rank"):
        a = convert_to_tensor(a, dtype_hint=dtypes.float32, name="a")
        values = svd(a, compute_uv=False)
        floor = _singular_value_floor(a, values, None, 1) if tol is None else tol
        return reduce_sum(shapes.cast(values > floor, dtypes.int32), -1)


@export("linalg.lstsq")
def lstsq(
    matrix: TensorLike, rhs: TensorLike, l2_regularizer: TensorLike = 0.0, fast: bool = True, name: Name = None
) -> Tensor:
    with scope(name, "matrix_solve_ls"):
        matrix = convert_to_tensor(matrix, name="matrix")
        if not fast:
            return matmul(pinv(matrix), rhs)
        rows, columns = matrix.shape[-2:]
        wide = None not in (rows, columns) and rows < columns
        gram = matmul(matrix, matrix, adjoint_a=not wide, adjoint_b=wide)
        factor = cholesky(
            gram + shapes.cast(l2_regularizer, gram.dtype) * eye(shapes.shape(gram)[-1], dtype=gram.dtype)
        )
        if wide:
            return matmul(matrix, cholesky_solve(factor, rhs), adjoint_a=True)
        return cholesky_solve(factor, matmul(matrix, rhs, adjoint_a=True))
