// Solvers and decompositions of batches of real matrices. All compute in float64.

#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/factorisations.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>
#include <cmath>

namespace tfscope::runtime::ops {
namespace {

Tensor asDoubles(const Tensor& tensor) {
    return converted(tensor, DType::Float64);
}

DenseMatrix matrixAt(Tensor& batch, int64_t index) {
    if (batch.rank() < 2)
        return {};
    return {batch.data<double>() + index * batch.dim(-2) * batch.dim(-1), batch.dim(-2), batch.dim(-1)};
}

void forEachMatrix(const Tensor& batch, cpu::FunctionRef<void(int64_t)> body) {
    const int64_t size = batch.dim(-2) * batch.dim(-1);
    cpu::parallelFor(size == 0 ? 0 : batch.size() / size, 4 * size * batch.dim(-1) + 1024,
                     [&](int64_t begin, int64_t end) {
                         for (int64_t index = begin; index < end; ++index)
                             body(index);
                     });
}

Shape squareMatrices(const Shape& shape) {
    const int64_t side = mergeDims(withRankAtLeast(shape, 2, "a matrix").dim(-2), shape.dim(-1));
    return shape.slice(0, -2) + Shape{side, side};
}

void squareShape(ShapeContext& c) {
    c.set(0, squareMatrices(c.shape(0)));
}

void scalarPerMatrixShapes(ShapeContext& c) {
    for (int output = 0; output < c.outputCount(); ++output)
        c.set(output, squareMatrices(c.shape(0)).slice(0, -2));
}

void solutionShape(ShapeContext& c) {
    const Shape matrices = squareMatrices(c.shape(0));
    const Shape& right = withRankAtLeast(c.shape(1), 2, "the right-hand side");
    const Shape batch =
        (c.op().name == "MatrixSolve" ? mergeShapes : broadcastShapes)(matrices.slice(0, -2), right.slice(0, -2));
    c.set(0, batch + Shape{mergeDims(matrices.dim(-1), right.dim(-2)), right.dim(-1)});
}

void solveInto(KernelContext& c, Tensor solution) {
    Tensor matrices = asDoubles(c.input(0));
    const bool transposed = c.attr("adjoint").flag();
    forEachMatrix(solution, [&](int64_t index) {
        if (!solveByLu(matrixAt(matrices, index), transposed, matrixAt(solution, index)))
            fail("the matrix is singular");
    });
    setNarrowed(c, 0, solution);
}

/// Identity matrices, or as many of their first columns as the shape has.
Tensor identityMatrices(const Shape& shape) {
    Tensor result = Tensor::zeros(DType::Float64, shape);
    for (int64_t i = 0; shape.rank() >= 2 && i < result.size(); i += result.dim(-1)) {
        if (const int64_t row = i / result.dim(-1) % result.dim(-2); row < result.dim(-1))
            result.data<double>()[i + row] = 1;
    }
    return result;
}

void substitute(DenseMatrix a, bool lower, bool transposed, DenseMatrix x) {
    const auto entry = [&](int64_t i, int64_t j) { return a.data[transposed ? j * a.rows + i : i * a.rows + j]; };
    const auto nth = [&](int64_t step) { return lower != transposed ? step : a.rows - 1 - step; };
    for (int64_t step = 0; step < a.rows; ++step) {
        const int64_t row = nth(step);
        double* unknown = x.data + row * x.columns;
        for (int64_t earlier = 0; earlier < step; ++earlier) {
            const double factor = entry(row, nth(earlier));
            const double* known = x.data + nth(earlier) * x.columns;
            for (int64_t column = 0; column < x.columns; ++column)
                unknown[column] -= factor * known[column];
        }
        for (int64_t column = 0; column < x.columns; ++column)
            unknown[column] /= entry(row, row);
    }
}

void triangularSolveKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    Tensor matrices = broadcasted(asDoubles(c.input(0)), shape.slice(0, -1) + Shape{shape.dim(-2)});
    Tensor solution = writable(broadcasted(asDoubles(c.input(1)), shape));
    forEachMatrix(solution, [&](int64_t index) {
        substitute(matrixAt(matrices, index), c.attr("lower").flag(), c.attr("adjoint").flag(),
                   matrixAt(solution, index));
    });
    setNarrowed(c, 0, solution);
}

void determinantKernel(KernelContext& c) {
    Tensor first = Tensor::filled(DType::Float64, c.inferredShape(0), 1);
    Tensor logarithm = Tensor::zeros(DType::Float64, first.shape());
    Tensor matrices = asDoubles(c.input(0));
    forEachMatrix(matrices, [&](int64_t index) {
        const LogDeterminant found = logDeterminantOf(matrixAt(matrices, index));
        first.data<double>()[index] = c.outputCount() == 2 ? found.sign : found.sign * std::exp(found.logMagnitude);
        logarithm.data<double>()[index] = found.logMagnitude;
    });
    setNarrowed(c, 0, first);
    if (c.outputCount() == 2)
        setNarrowed(c, 1, logarithm);
}

/// Runs `factor` on each matrix and its share of every output. Those of an empty matrix stay identities.
void factorEach(KernelContext& c, cpu::FunctionRef<void(DenseMatrix, Tensors&, int64_t)> factor) {
    Tensors outputs;
    for (int output = 0; output < c.outputCount(); ++output)
        outputs.push_back(identityMatrices(c.inferredShape(output)));
    Tensor matrices = asDoubles(c.input(0));
    forEachMatrix(matrices, [&](int64_t index) { factor(matrixAt(matrices, index), outputs, index); });
    for (int output = 0; output < c.outputCount(); ++output)
        setNarrowed(c, output, outputs[output]);
}

double* vectorAt(Tensor& batch, int64_t index) {
    return batch.data<double>() + index * batch.dim(-1);
}

struct FactorSizes {
    explicit FactorSizes(const ShapeContext& c)
        : batch(withRankAtLeast(c.shape(0), 2, "a matrix").slice(0, -2)), rows(c.shape(0).dim(-2)),
          columns(c.shape(0).dim(-1)), shorter(std::min(rows, columns)), full(c.attr("full_matrices").flag()) {}
    Shape batch;
    int64_t rows;
    int64_t columns;
    int64_t shorter;
    bool full;
};

Value scaleMatrices(const Value& matrices, const Value& factors) {
    return matrices * expandDims(expandDims(factors, -1), -1);
}

Value adjointInverse(const Value& matrices) {
    return apply("MatrixInverse", {matrices}, {{"adjoint", true}});
}

Value triangle(const Value& matrices, bool lower) {
    return apply("MatrixBandPart", {matrices, int32Scalar(lower ? -1 : 0), int32Scalar(lower ? 0 : -1)});
}

Value withHalvedDiagonal(const Value& matrices) {
    const Value diagonal = apply("MatrixDiagPartV3", {matrices, int32Scalar(0), scalarOf(matrices.dtype(), 0)});
    return apply("MatrixSetDiagV3", {matrices, diagonal * 0.5, int32Scalar(0)});
}

Value solveTriangular(const Value& matrices, const Value& right, bool lower, bool adjoint) {
    return apply("MatrixTriangularSolve", {matrices, right}, {{"lower", lower}, {"adjoint", adjoint}});
}

Value diagonalMatrices(const Value& diagonals) {
    return apply("MatrixDiagV3",
                 {diagonals, int32Scalar(0), int32Scalar(-1), int32Scalar(-1), scalarOf(diagonals.dtype(), 0)});
}

/// 1 / x, but 0 at 0: the gaps between equal eigenvalues contribute nothing.
Value guardedReciprocal(const Value& x) {
    return call("DivNoNan", scalarOf(x.dtype(), 1), x);
}

Value gapsBetween(const Value& values) {
    return expandDims(values, -2) - expandDims(values, -1);
}

void solveGradient(GradientContext& c) {
    const bool flipped = c.attr("adjoint").flag();
    Attrs opposite = c.attrs();
    opposite.set("adjoint", !flipped);
    const Value byRight = apply(c.op().name, {c.input(0), c.upstream()}, opposite);
    Value byMatrix = -(flipped ? matmul(c.output(), byRight, false, true) : matmul(byRight, c.output(), false, true));
    if (c.op().findAttr("lower"))
        byMatrix = triangle(byMatrix, c.attr("lower").flag());
    c.set(0, sumToShapeOf(byMatrix, c.input(0)));
    c.set(1, sumToShapeOf(byRight, c.input(1)));
}

void choleskyGradient(GradientContext& c) {
    const Value& lower = c.output();
    const Value middle = withHalvedDiagonal(triangle(matmul(lower, c.upstream(), true), true));
    const Value half = solveTriangular(lower, adjoint(solveTriangular(lower, middle, true, true)), true, true);
    c.set(0, (half + adjoint(half)) * 0.5);
}

void qrGradient(GradientContext& c) {
    const int64_t rows = c.input(0).shape().dim(-2);
    const int64_t columns = c.input(0).shape().dim(-1);
    if (columns == kUnknownDim || rows < columns || (rows > columns && c.attr("full_matrices").flag()))
        fail(ErrorCode::Unimplemented, "the gradient of Qr needs a square matrix, or the thin form of a tall one");
    const Value& q = c.output(0);
    const Value& r = c.output(1);
    const Value mixed = triangle(matmul(r, c.upstream(1), false, true) - matmul(c.upstream(0), q, true), true);
    const Value total = c.upstream(0) + matmul(q, withHalvedDiagonal(mixed + adjoint(mixed)));
    c.set(0, adjoint(solveTriangular(r, adjoint(total), false, false)));
}

void svdGradient(GradientContext& c) {
    if (!c.rawUpstream(1) && !c.rawUpstream(2)) {
        const Values thin = applyAll("Svd", Values{c.input(0)});
        return c.set(0, matmul(thin[1] * expandDims(c.upstream(0), -2), thin[2], false, true));
    }
    if (c.attr("full_matrices").flag() && c.input(0).shape().dim(-1) != c.input(0).shape().dim(-2))
        fail(ErrorCode::Unimplemented, "the gradient of Svd needs a square matrix, or the thin form");
    const Value& s = c.output(0);
    const Value& u = c.output(1);
    const Value& v = c.output(2);
    const Value turnU = matmul(u, c.upstream(1), true);
    const Value turnV = matmul(v, c.upstream(2), true);
    const Value coupled = (turnU - adjoint(turnU)) * expandDims(s, -2) + (turnV - adjoint(turnV)) * expandDims(s, -1);
    const Value middle = diagonalMatrices(c.upstream(0)) + coupled * guardedReciprocal(gapsBetween(s * s));
    // The parts of the upstream gradients that lie outside the spans of u and v.
    const Value inverse = expandDims(guardedReciprocal(s), -2);
    const Value beyondU = (c.upstream(1) - matmul(u, turnU)) * inverse;
    const Value beyondV = (c.upstream(2) - matmul(v, turnV)) * inverse;
    c.set(0, matmul(matmul(u, middle) + beyondU, v, false, true) + matmul(u, beyondV, false, true));
}

void symmetricEigenGradient(GradientContext& c) {
    const bool hasVectors = c.attr("compute_v").flag();
    const Value vectors = hasVectors ? c.output(1) : applyAll("SelfAdjointEigV2", Values{c.input(0)})[1];
    Value middle = diagonalMatrices(c.upstream(0));
    if (hasVectors)
        middle = middle + guardedReciprocal(gapsBetween(c.output(0))) * matmul(vectors, c.upstream(1), true);
    const Value full = matmul(vectors, matmul(middle, vectors, false, true));
    // Only the lower triangle was read.
    c.set(0, withHalvedDiagonal(triangle(full + adjoint(full), true)));
}

OpBuilder defineMatrixOp(std::string_view signature, ShapeRule shape) {
    return defineOp(signature).types("T", kFloatTypes).shape(shape);
}

void defineSolvers() {
    defineMatrixOp("MatrixInverse(input: T) -> (output: T)", squareShape)
        .attr("adjoint", false)
        .kernel([](KernelContext& c) { solveInto(c, identityMatrices(c.inferredShape(0))); })
        .gradient([](GradientContext& c) {
            const Value gradient = -matmul(c.output(), matmul(c.upstream(), c.output(), false, true), true);
            c.set(0, c.attr("adjoint").flag() ? adjoint(gradient) : gradient);
        });
    defineMatrixOp("MatrixSolve(matrix: T, rhs: T) -> (output: T)", solutionShape)
        .attr("adjoint", false)
        .kernel([](KernelContext& c) { solveInto(c, writable(asDoubles(c.input(1)).reshaped(c.inferredShape(0)))); })
        .gradient(solveGradient);
    defineMatrixOp("MatrixTriangularSolve(matrix: T, rhs: T) -> (output: T)", solutionShape)
        .attr("lower", true)
        .attr("adjoint", false)
        .kernel(triangularSolveKernel)
        .gradient(solveGradient);
    defineMatrixOp("MatrixDeterminant(input: T) -> (output: T)", scalarPerMatrixShapes)
        .kernel(determinantKernel)
        .gradient(
            [](GradientContext& c) { c.set(0, scaleMatrices(adjointInverse(c.input(0)), c.upstream() * c.output())); });
    defineMatrixOp("LogMatrixDeterminant(input: T) -> (sign: T, log_abs_determinant: T)", scalarPerMatrixShapes)
        .kernel(determinantKernel)
        .gradient([](GradientContext& c) { c.set(0, scaleMatrices(adjointInverse(c.input(0)), c.upstream(1))); });
}

void qrShapes(ShapeContext& c) {
    const FactorSizes sizes(c);
    const int64_t inner = sizes.full ? sizes.rows : sizes.shorter;
    c.set(0, sizes.batch + Shape{sizes.rows, inner});
    c.set(1, sizes.batch + Shape{inner, sizes.columns});
}

void svdShapes(ShapeContext& c) {
    const FactorSizes sizes(c);
    const bool vectors = c.attr("compute_uv").flag();
    c.set(0, sizes.batch + Shape{sizes.shorter});
    c.set(1, vectors ? sizes.batch + Shape{sizes.rows, sizes.full ? sizes.rows : sizes.shorter} : Shape{0});
    c.set(2, vectors ? sizes.batch + Shape{sizes.columns, sizes.full ? sizes.columns : sizes.shorter} : Shape{0});
}

void symmetricEigenShapes(ShapeContext& c) {
    const Shape shape = squareMatrices(c.shape(0));
    c.set(0, shape.slice(0, -1));
    c.set(1, c.attr("compute_v").flag() ? shape : Shape{0});
}

void defineDecompositions() {
    defineMatrixOp("Cholesky(input: T) -> (output: T)", squareShape)
        .kernel([](KernelContext& c) {
            factorEach(c, [](DenseMatrix matrix, Tensors& out, int64_t index) {
                // TensorFlow answers a matrix that is not positive definite with NaN in the lower triangle.
                const DenseMatrix lower = matrixAt(out[0], index);
                for (int64_t row = factorCholesky(matrix, lower) ? lower.rows : 0; row < lower.rows; ++row)
                    std::fill_n(lower.data + row * lower.columns, row + 1, std::nan(""));
            });
        })
        .gradient(choleskyGradient);
    defineMatrixOp("Qr(input: T) -> (q: T, r: T)", qrShapes)
        .attr("full_matrices", false)
        .kernel([](KernelContext& c) {
            factorEach(c, [](DenseMatrix matrix, Tensors& out, int64_t index) {
                factorQr(matrix, matrixAt(out[0], index), matrixAt(out[1], index));
            });
        })
        .gradient(qrGradient);
    defineMatrixOp("Svd(input: T) -> (s: T, u: T, v: T)", svdShapes)
        .attr("compute_uv", true)
        .attr("full_matrices", false)
        .kernel([](KernelContext& c) {
            factorEach(c, [](DenseMatrix matrix, Tensors& out, int64_t index) {
                factorSvd(matrix, vectorAt(out[0], index), matrixAt(out[1], index), matrixAt(out[2], index));
            });
        })
        .gradient(svdGradient);
    defineMatrixOp("SelfAdjointEigV2(input: T) -> (e: T, v: T)", symmetricEigenShapes)
        .attr("compute_v", true)
        .kernel([](KernelContext& c) {
            factorEach(c, [](DenseMatrix matrix, Tensors& out, int64_t index) {
                if (!factorSymmetric(matrix, vectorAt(out[0], index), matrixAt(out[1], index)))
                    fail("the eigenvalues did not converge; the matrix may hold NaN or infinity");
            });
        })
        .gradient(symmetricEigenGradient);
}

const OpGroup kSolvers(defineSolvers);
const OpGroup kDecompositions(defineDecompositions);

} // namespace
} // namespace tfscope::runtime::ops
