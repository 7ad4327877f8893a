#include "runtime/ops/matmul.h"

#include "runtime/cpu/gemm.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

Shape productShape(const Shape& a, const Shape& b, bool transposeA, bool transposeB) {
    const int64_t depthA = withRankAtLeast(a, 2, "each factor").dim(transposeA ? -2 : -1);
    const int64_t depthB = withRankAtLeast(b, 2, "each factor").dim(transposeB ? -1 : -2);
    if (depthA != depthB && depthA != kUnknownDim && depthB != kUnknownDim)
        fail("shapes {} and {} cannot be multiplied: their inner sizes are {} and {}", a, b, depthA, depthB);
    Shape matrix{a.dim(transposeA ? -1 : -2), b.dim(transposeB ? -2 : -1)};
    return a.rank() == 2 && b.rank() == 2 ? matrix : broadcastShapes(a.slice(0, -2), b.slice(0, -2)) + matrix;
}

template <class T>
void multiplyOnce(const cpu::Product<T>& p) {
    if constexpr (std::is_floating_point_v<T>) {
        cpu::gemm(p);
    } else {
        for (int64_t row = 0; row < p.m; ++row) {
            T* c = p.c + row * p.cRowStep;
            std::fill_n(c, p.n, T{});
            for (int64_t i = 0; i < p.k; ++i) {
                const auto factor = wrapping(*p.a.from(row, i).data);
                for (int64_t column = 0; column < p.n; ++column)
                    c[column] = static_cast<T>(wrapping(c[column]) + factor * wrapping(*p.b.from(i, column).data));
            }
        }
    }
}

template <class T>
cpu::MatrixView<T> viewOfMatrix(const Tensor& matrices, bool transpose) {
    const int64_t width = matrices.shape().dims().back();
    return {matrices.data<T>(), transpose ? 1 : width, transpose ? width : 1};
}

/// The offset of the matrix that serves one position of a batch.
int64_t offsetInBatch(const Tensor& matrices, const Shape& result, int64_t position) {
    const Dims steps = broadcastSteps(matrices.shape(), result.rank());
    int64_t offset = 0;
    for (int axis = result.rank() - 3; axis >= 0; position /= result[axis--])
        offset += position % result[axis] * steps[axis];
    return offset;
}

template <class T>
void multiplyBatch(cpu::Product<T> p, const Tensor& a, const Tensor& b, const Tensor& result) {
    const int64_t count = result.rank() == 2 ? 1 : result.size() / (p.m * p.n);
    // Row-major matrices times one shared matrix are a single taller product.
    if (count == 1 || (b.size() == p.k * p.n && p.a.rowStep == p.k && p.a.columnStep == 1)) {
        p.m *= count;
        return multiplyOnce(p);
    }
    const auto multiplyRange = [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            cpu::Product<T> one = p;
            one.a.data += offsetInBatch(a, result.shape(), position);
            one.b.data += offsetInBatch(b, result.shape(), position);
            one.c += position * p.m * p.n;
            multiplyOnce(one);
        }
    };
    const int64_t cost = cpu::productCost(p.m, p.n, p.k) + 256;
    if (count < 4 * cpu::threadCount() && cost > 16 * cpu::parallelCost)
        multiplyRange(0, count);
    else
        cpu::parallelFor(count, cost, multiplyRange);
}

Tensor conjugatedIf(bool adjoint, const Tensor& x) {
    if (!adjoint || !kComplexTypes.contains(x.dtype()))
        return x;
    Tensor result = writable(widened(x));
    std::for_each_n(result.data<Complex>(), result.size(), [](Complex& z) { z = std::conj(z); });
    return converted(result, x.dtype());
}

Value plainProduct(const Value& a, const Value& b, bool transposeA, bool transposeB) {
    return apply("MatMul", {a, b}, {{"transpose_a", transposeA}, {"transpose_b", transposeB}});
}

void plainProductGradient(GradientContext& c) {
    const Value g = c.upstream();
    const bool flipA = c.attr("transpose_a").flag();
    const bool flipB = c.attr("transpose_b").flag();
    if (c.needs(0)) {
        const Value b = conjugate(c.input(1));
        c.set(0, flipA ? plainProduct(b, g, flipB, true) : plainProduct(g, b, false, !flipB));
    }
    if (c.needs(1)) {
        const Value a = conjugate(c.input(0));
        c.set(1, flipB ? plainProduct(g, a, true, flipA) : plainProduct(a, g, !flipA, false));
    }
}

void batchProductGradient(GradientContext& c) {
    const Value g = c.upstream();
    const Value& a = c.input(0);
    const Value& b = c.input(1);
    const bool flipA = c.attr("adj_x").flag();
    const bool flipB = c.attr("adj_y").flag();
    if (c.needs(0))
        c.set(0, sumToShapeOf(flipA ? matmul(b, g, flipB, true) : matmul(g, b, false, !flipB), a));
    if (!c.needs(1))
        return;
    // A weight matrix shared by the batch gets its gradient from one product, with no batch of them to sum.
    if (b.rank() == 2 && b.shape().isFullyKnown() && b.shape().elementCount() > 0 && !flipA && !flipB) {
        const Value rows = reshape(conjugate(a), int32Vector({-1, b.shape()[0]}));
        return c.set(1, plainProduct(rows, reshape(g, int32Vector({-1, b.shape()[1]})), true, false));
    }
    c.set(1, sumToShapeOf(flipB ? matmul(g, a, true, flipA) : matmul(a, g, !flipA, false), b));
}

void defineMatmulOps() {
    defineOp("MatMul(a: T, b: T) -> (product: T)")
        .types("T", kInexactTypes | kIndexTypes | kUnsignedTypes)
        .attr("transpose_a", false)
        .attr("transpose_b", false)
        .attr("grad_a", false)
        .attr("grad_b", false)
        .shape([](ShapeContext& c) {
            c.set(0, productShape(withRank(c.shape(0), 2, "each factor"), withRank(c.shape(1), 2, "each factor"),
                                  c.attr("transpose_a").flag(), c.attr("transpose_b").flag()));
        })
        .kernel([](KernelContext& c) {
            if (c.input(0).rank() != 2 || c.input(1).rank() != 2)
                fail("both factors must be matrices, but their shapes are {} and {}", c.input(0).shape(),
                     c.input(1).shape());
            c.set(0,
                  multiplyMatrices(c.input(0), c.input(1), c.attr("transpose_a").flag(), c.attr("transpose_b").flag()));
        })
        .gradient(plainProductGradient);
    defineOp("BatchMatMulV2(x: T, y: T) -> (output: T)")
        .types("T", kInexactTypes | kIndexTypes | kUnsignedTypes | DTypeSet{DType::Int16})
        .attr("adj_x", false)
        .attr("adj_y", false)
        .attr("grad_x", false)
        .attr("grad_y", false)
        .shape([](ShapeContext& c) {
            c.set(0, productShape(c.shape(0), c.shape(1), c.attr("adj_x").flag(), c.attr("adj_y").flag()));
        })
        .kernel([](KernelContext& c) {
            const bool flipA = c.attr("adj_x").flag();
            const bool flipB = c.attr("adj_y").flag();
            c.set(0, multiplyMatrices(conjugatedIf(flipA, c.input(0)), conjugatedIf(flipB, c.input(1)), flipA, flipB));
        })
        .gradient(batchProductGradient);
}

const OpGroup kMatmulOps(defineMatmulOps);

} // namespace

Tensor multiplyMatrices(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB, const Tensor* bias,
                        ElementLoop activation) {
    if (wideTypeOf(a.dtype()) != a.dtype())
        return converted(multiplyMatrices(widened(a), widened(b), transposeA, transposeB), a.dtype());
    Tensor result(a.dtype(), productShape(a.shape(), b.shape(), transposeA, transposeB));
    const int64_t rows = result.shape()[result.rank() - 2];
    const int64_t columns = result.shape()[result.rank() - 1];
    if (bias)
        mergeDims(bias->size(), columns);
    if (result.size() == 0)
        return result;
    visitWideNumber(a.dtype(), [&]<class T>(T) {
        multiplyBatch<T>({rows, columns, a.shape()[a.rank() - (transposeA ? 2 : 1)], viewOfMatrix<T>(a, transposeA),
                          viewOfMatrix<T>(b, transposeB), result.data<T>(), columns, false,
                          bias ? bias->data<T>() : nullptr, activation},
                         a, b, result);
    });
    return result;
}

} // namespace tfscope::runtime::ops
