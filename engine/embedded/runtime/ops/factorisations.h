#pragma once

// Eigen's dense solvers and decompositions behind plain functions, so that only one file compiles them. Matrices are
// row-major doubles, none empty, and outputs have been allocated.

#include <cstdint>

namespace tfscope::runtime::ops {

struct DenseMatrix {
    double* data;
    int64_t rows;
    int64_t columns;
};

/// Overwrites `right` with the solution. False when the matrix is singular.
bool solveByLu(DenseMatrix matrix, bool transposed, DenseMatrix right);

struct LogDeterminant {
    double sign;
    double logMagnitude;
};
LogDeterminant logDeterminantOf(DenseMatrix matrix);

/// Reads the lower triangle. False when the matrix is not positive definite.
bool factorCholesky(DenseMatrix matrix, DenseMatrix lower);
/// The shapes of q and r choose between the thin and the full form.
void factorQr(DenseMatrix matrix, DenseMatrix q, DenseMatrix r);
/// Likewise for u and v, which are skipped if their data is null. The values are in decreasing order.
void factorSvd(DenseMatrix matrix, double* values, DenseMatrix u, DenseMatrix v);
/// Reads the lower triangle. The values are in increasing order. False when they do not converge.
bool factorSymmetric(DenseMatrix matrix, double* values, DenseMatrix vectors);

} // namespace tfscope::runtime::ops
