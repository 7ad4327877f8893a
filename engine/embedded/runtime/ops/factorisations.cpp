#include "runtime/ops/factorisations.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace tfscope::runtime::ops {
namespace {

using Eigen::MatrixXd;

auto eigenView(DenseMatrix matrix) {
    using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<RowMajor>(matrix.data, matrix.rows, matrix.columns);
}

/// Every decomposition works on this one matrix type, which keeps down what has to be compiled.
MatrixXd eigenCopy(DenseMatrix matrix) {
    return eigenView(matrix);
}

void storeDense(DenseMatrix to, const MatrixXd& from) {
    eigenView(to) = from.topLeftCorner(to.rows, to.columns);
}

} // namespace

bool solveByLu(DenseMatrix matrix, bool transposed, DenseMatrix right) {
    MatrixXd copy = eigenCopy(matrix);
    if (transposed)
        copy.transposeInPlace();
    const Eigen::PartialPivLU<MatrixXd> lu(copy);
    if (lu.matrixLU().diagonal().cwiseAbs().minCoeff() == 0)
        return false;
    storeDense(right, lu.solve(eigenCopy(right)));
    return true;
}

LogDeterminant logDeterminantOf(DenseMatrix matrix) {
    const Eigen::PartialPivLU<MatrixXd> lu(eigenCopy(matrix));
    LogDeterminant result{static_cast<double>(lu.permutationP().determinant()), 0};
    for (const double pivot : lu.matrixLU().diagonal()) {
        result.sign *= (pivot > 0) - (pivot < 0);
        result.logMagnitude += std::log(std::abs(pivot));
    }
    return result;
}

bool factorCholesky(DenseMatrix matrix, DenseMatrix lower) {
    const Eigen::LLT<MatrixXd> cholesky(eigenCopy(matrix));
    storeDense(lower, cholesky.matrixL());
    return cholesky.info() == Eigen::Success;
}

void factorQr(DenseMatrix matrix, DenseMatrix q, DenseMatrix r) {
    const Eigen::HouseholderQR<MatrixXd> qr(eigenCopy(matrix));
    MatrixXd basis = MatrixXd::Identity(q.rows, q.columns);
    qr.householderQ().applyThisOnTheLeft(basis);
    storeDense(q, basis);
    storeDense(r, qr.matrixQR().triangularView<Eigen::Upper>());
}

void factorSvd(DenseMatrix matrix, double* values, DenseMatrix u, DenseMatrix v) {
    const bool full = u.columns != v.columns;
    const unsigned wanted =
        full ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
    const Eigen::JacobiSVD<MatrixXd> svd(eigenCopy(matrix), u.data ? wanted : 0);
    const bool finite = svd.info() == Eigen::Success;
    const double nan = std::numeric_limits<double>::quiet_NaN();
    for (int64_t i = 0; i < std::min(matrix.rows, matrix.columns); ++i)
        values[i] = finite ? svd.singularValues()[i] : nan;
    if (u.data && finite) {
        storeDense(u, svd.matrixU());
        storeDense(v, svd.matrixV());
    } else if (u.data) {
        eigenView(u).fill(nan);
        eigenView(v).fill(nan);
    }
}

bool factorSymmetric(DenseMatrix matrix, double* values, DenseMatrix vectors) {
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(eigenCopy(matrix), vectors.data ? Eigen::ComputeEigenvectors
                                                                                         : Eigen::EigenvaluesOnly);
    std::copy_n(solver.eigenvalues().data(), matrix.rows, values);
    if (vectors.data)
        storeDense(vectors, solver.eigenvectors());
    return solver.info() == Eigen::Success;
}

} // namespace tfscope::runtime::ops
