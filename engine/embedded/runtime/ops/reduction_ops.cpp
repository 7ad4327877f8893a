// Reductions, the positions of extremes, and scans.

#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <cstring>

namespace tfscope::runtime::ops {
namespace {

using AxisMask = SmallVector<bool, 8>;

AxisMask maskOfAxes(std::span<const int64_t> axes, int rank) {
    AxisMask mask(rank, false);
    for (const int64_t axis : axes)
        mask[normalAxis(axis, rank)] = true;
    return mask;
}

Shape shapeAfterReducing(const Shape& shape, const AxisMask& mask, bool keepDims) {
    Dims sizes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (!mask[axis] || keepDims)
            sizes.push_back(mask[axis] ? 1 : shape[axis]);
    }
    return sizes;
}

} // namespace

void reductionShape(ShapeContext& c) {
    if (c.shape(1).rank() > 1)
        fail("the axes must be a scalar or a vector, but their shape is {}", c.shape(1));
    const bool keepDims = c.attr("keep_dims").flag();
    const Shape& shape = c.shape(0);
    if (const std::optional<Dims> axes = knownIntegers(c, 1); axes && shape.hasRank())
        c.set(0, shapeAfterReducing(shape, maskOfAxes(*axes, shape.rank()), keepDims));
    else if (keepDims)
        c.set(0, Shape::ofRank(shape.rank()));
}

namespace {

Tensor reduceInput(const KernelContext& c, const Tensor& x, Reduction reduction) {
    const Dims axes = c.input(1).integers();
    const AxisMask mask = maskOfAxes(axes, x.rank());
    const Shape remaining = shapeAfterReducing(x.shape(), mask, false);
    if (remaining.rank() + axes.size() != static_cast<size_t>(x.rank()))
        fail("an axis is listed twice among those to reduce");
    Tensor result = reduced(x, reduction, mask);
    return c.attr("keep_dims").flag() ? result : result.reshaped(remaining);
}

template <Reduction reduction>
void reductionKernel(KernelContext& c) {
    c.set(0, reduceInput(c, c.input(0), reduction));
}

void meanKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const bool integer = kIntegerTypes.contains(x.dtype());
    // The sum of integers may overflow where their mean does not.
    Tensor sum =
        reduceInput(c, integer && x.dtype() != DType::UInt64 ? converted(x, DType::Int64) : widened(x), Reduction::Sum);
    const int64_t count = sum.size() == 0 ? 1 : x.size() / sum.size();
    if (count != 1 && !(integer && count == 0))
        combineInto(sum, "RealDiv", Tensor::filled(sum.dtype(), Shape(), static_cast<double>(count)));
    setNarrowed(c, 0, sum);
}

/// The reduced axes as a vector with no negative entry.
Value positiveAxes(const GradientContext& c) {
    const Value axes = reshape(castTo(c.input(1), DType::Int32), int32Vector({-1}));
    return call("FloorMod", axes, call("Maximum", rankOf(c.input(0)), 1));
}

/// Gives a value shaped like the output its reduced axes back, with size 1.
Value withReducedAxes(const GradientContext& c, Value value) {
    const Value& x = c.input(0);
    if (c.attr("keep_dims").flag() || value.shape().isScalar())
        return value;
    const Tensor axes = constantValue(c.input(1));
    if (axes && x.shape().hasRank()) {
        const AxisMask mask = maskOfAxes(axes.integers(), x.rank());
        for (int axis = 0; axis < x.rank(); ++axis)
            value = mask[axis] ? expandDims(value, axis) : value;
        return value;
    }
    const Value positive = positiveAxes(c);
    return reshape(value,
                   apply("TensorScatterUpdate", {shapeOf(x), expandDims(positive, 1), call("OnesLike", positive)}));
}

Value spreadOverInput(const GradientContext& c, const Value& value) {
    return call("BroadcastTo", withReducedAxes(c, value), shapeOf(c.input(0)));
}

void meanGradient(GradientContext& c) {
    const Value g = c.upstream();
    const int64_t inputs = c.input(0).shape().elementCount();
    const int64_t outputs = c.output().shape().elementCount();
    const Value count =
        inputs >= 0 && outputs > 0
            ? scalarOf(g.dtype(), static_cast<double>(inputs) / static_cast<double>(outputs))
            : castTo(call("FloorDiv", sizeOfValue(c.input(0)), call("Maximum", sizeOfValue(g), 1)), g.dtype());
    c.set(0, spreadOverInput(c, g / count));
}

/// Elements that tie for the extreme share its gradient.
void extremeReductionGradient(GradientContext& c) {
    const Value g = c.upstream();
    const Value chosen = castTo(call("Equal", withReducedAxes(c, c.output()), c.input(0)), g.dtype());
    const Value ties = apply("Sum", {chosen, c.input(1)}, {{"keep_dims", true}});
    c.set(0, chosen / ties * withReducedAxes(c, g));
}

/// The product of all other elements is that of those before times that of those after, which needs no division.
void productGradient(GradientContext& c) {
    const Value& x = c.input(0);
    const Value axes = positiveAxes(c);
    const Value isReduced = apply("UnsortedSegmentSum", {call("OnesLike", axes), axes, rankOf(x)});
    const Value order = applyAll("TopKV2", Values{isReduced, rankOf(x)})[1];
    const Value moved = call("Transpose", x, order);
    const Value sizes = apply("UnsortedSegmentProd", {shapeOf(x), 1 - isReduced, int32Scalar(2)});
    const Value rows = reshape(moved, sizes);
    const Value before = apply("Cumprod", {rows, int32Scalar(0)}, {{"exclusive", true}});
    const Value after = apply("Cumprod", {rows, int32Scalar(0)}, {{"exclusive", true}, {"reverse", true}});
    const Value others = call("Transpose", reshapeLike(before * after, moved), call("InvertPermutation", order));
    c.set(0, reshapeLike(conjugate(others) * withReducedAxes(c, c.upstream()), x));
}

OpBuilder defineReduction(std::string_view name, std::string_view type, Kernel kernel) {
    return defineOp(fmt::format("{0}(input: {1}, reduction_indices: Tidx) -> (output: {1})", name, type))
        .types("Tidx", kIndexTypes, DType::Int32)
        .attr("keep_dims", false)
        .shape(reductionShape)
        .kernel(kernel);
}

void argExtremeShape(ShapeContext& c) {
    const Shape& shape = c.shape(0);
    const std::optional<int64_t> axis = knownInteger(c, 1);
    if (shape.rank() == 0 || shape.rank() == 1 || !axis || !shape.hasRank())
        return c.set(0, Shape::ofRank(shape.rank() == 0 ? 0 : shape.rank() - 1));
    c.set(0, shapeAfterReducing(shape, maskOfAxes({&*axis, 1}, shape.rank()), false));
}

template <bool largest>
void argExtremeKernel(KernelContext& c) {
    const Tensor x = widened(c.input(0));
    Tensor result(DType::Int64, c.inferredShape(0));
    const int axis = normalAxis(c.input(1).integerAt(), x.rank());
    const int64_t length = x.dim(axis);
    const int64_t inner = extent(x, axis + 1);
    if (length == 0)
        fail("axis {} of shape {} is empty, so it has no extreme", axis, x.shape());
    visitWideReal(x.dtype(), [&]<class T>(T) {
        cpu::parallelFor(result.size(), 4 * length, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i) {
                const T* line = x.data<T>() + i / inner * length * inner + i % inner;
                // Starting from the worst finite value passes over NaN, as TensorFlow does.
                T best = largest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
                int64_t position = 0;
                for (int64_t j = 0; j < length; ++j) {
                    if (largest ? line[j * inner] > best : line[j * inner] < best) {
                        best = line[j * inner];
                        position = j;
                    }
                }
                result.data<int64_t>()[i] = position;
            }
        });
    });
    setNarrowed(c, 0, result);
}

void defineArgExtreme(std::string_view signature, Kernel kernel) {
    defineOp(signature)
        .types("T", kRealTypes | DTypeSet{DType::Bool})
        .types("Tidx", kIndexTypes | DTypeSet{DType::Int16}, DType::Int32)
        .types("output_type", kIndexTypes | DTypeSet{DType::Int16, DType::UInt16}, DType::Int64)
        .shape(argExtremeShape)
        .kernel(kernel)
        .noGradient();
}

template <Reduction reduction>
void scanKernel(KernelContext& c) {
    const Tensor x = widened(c.input(0));
    withRank(c.input(1).shape(), 0, "the axis");
    const int axis = normalAxis(c.input(1).integerAt(), x.rank());
    const int64_t length = x.dim(axis);
    const int64_t inner = extent(x, axis + 1);
    const bool exclusive = c.attr("exclusive").flag();
    const bool reverse = c.attr("reverse").flag();
    Tensor result(x.dtype(), x.shape());
    visitWideNumber(x.dtype(), [&]<class T>(T) {
        cpu::parallelFor(x.size() == 0 ? 0 : x.size() / length, 8 * length, [&](int64_t begin, int64_t end) {
            for (int64_t line = begin; line < end; ++line) {
                auto total = wrapping(T{reduction == Reduction::Prod});
                for (int64_t j = 0; j < length; ++j) {
                    const int64_t at = (line / inner * length + (reverse ? length - 1 - j : j)) * inner + line % inner;
                    const auto value = wrapping(x.data<T>()[at]);
                    const auto next = reduction == Reduction::Prod ? total * value : total + value;
                    result.data<T>()[at] = static_cast<T>(exclusive ? total : next);
                    total = next;
                }
            }
        });
    });
    setNarrowed(c, 0, result);
}

Value sumFromOtherEnd(const GradientContext& c, const Value& terms) {
    return apply("Cumsum", {terms, c.input(1)},
                 {{"exclusive", c.attr("exclusive")}, {"reverse", !c.attr("reverse").flag()}});
}

OpBuilder defineScan(std::string_view signature, Kernel kernel) {
    return defineOp(signature)
        .types("T", kNumericTypes)
        .types("Tidx", kIndexTypes, DType::Int32)
        .attr("exclusive", false)
        .attr("reverse", false)
        .shape(shapeOfFirstInput)
        .kernel(kernel);
}

void defineReductionOps() {
    defineReduction("Sum", "T", reductionKernel<Reduction::Sum>)
        .types("T", kNumericTypes)
        .gradient([](GradientContext& c) { c.set(0, spreadOverInput(c, c.upstream())); });
    defineReduction("Mean", "T", meanKernel).types("T", kNumericTypes).gradient(meanGradient);
    defineReduction("Prod", "T", reductionKernel<Reduction::Prod>).types("T", kNumericTypes).gradient(productGradient);
    defineReduction("Max", "T", reductionKernel<Reduction::Max>)
        .types("T", kRealTypes)
        .gradient(extremeReductionGradient);
    defineReduction("Min", "T", reductionKernel<Reduction::Min>)
        .types("T", kRealTypes)
        .gradient(extremeReductionGradient);
    defineReduction("Any", "bool", reductionKernel<Reduction::Max>).noGradient();
    defineReduction("All", "bool", reductionKernel<Reduction::Min>).noGradient();

    defineArgExtreme("ArgMax(input: T, dimension: Tidx) -> (output: output_type)", argExtremeKernel<true>);
    defineArgExtreme("ArgMin(input: T, dimension: Tidx) -> (output: output_type)", argExtremeKernel<false>);

    defineScan("Cumsum(x: T, axis: Tidx) -> (out: T)", scanKernel<Reduction::Sum>).gradient([](GradientContext& c) {
        c.set(0, sumFromOtherEnd(c, c.upstream()));
    });
    defineScan("Cumprod(x: T, axis: Tidx) -> (out: T)", scanKernel<Reduction::Prod>).gradient([](GradientContext& c) {
        c.set(0, call("DivNoNan", sumFromOtherEnd(c, conjugate(c.output()) * c.upstream()), conjugate(c.input(0))));
    });

    defineOp("L2Loss(t: T) -> (output: T)")
        .types("T", kFloatTypes)
        .shape(scalarShape)
        .kernel([](KernelContext& c) {
            const Tensor x = widened(c.input(0));
            const Tensor sum = reducedMiddle(combine("Mul", x, x), Reduction::Sum, 1, x.size(), 1);
            c.set(0, Tensor::filled(c.outputType(0), Shape(), sum.numberAt() / 2));
        })
        .gradient([](GradientContext& c) { c.set(0, c.input(0) * c.upstream()); });
}

const OpGroup kReductionOps(defineReductionOps);

} // namespace
} // namespace tfscope::runtime::ops
