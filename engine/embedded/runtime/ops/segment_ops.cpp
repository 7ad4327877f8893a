// Reducing the rows that share an id.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

/// Rows with a negative id are left out.
Tensor reduceSegments(const Tensor& data, const Tensor& ids, Reduction reduction, const Tensor& start,
                      const Shape& shape) {
    const Dims rows = ids.integers();
    for (const int64_t id : rows) {
        if (id >= shape[0])
            fail("there is no segment {} among {}", id, shape[0]);
    }
    Tensor result = writable(broadcasted(start, shape));
    scatterRows(result, binaryOpOf(reduction), rows, extent(result, 1), data);
    return result;
}

void unsortedSegmentShape(ShapeContext& c) {
    const std::optional<int64_t> count = knownInteger(c, 2);
    if (count && *count < 0)
        fail("the number of segments cannot be {}", *count);
    const Shape& ids = c.shape(1);
    if (!ids.hasRank())
        return;
    mergeShapes(c.shape(0).slice(0, ids.rank()), ids);
    c.set(0, Shape{count.value_or(kUnknownDim)} + c.shape(0).slice(ids.rank()));
}

/// An empty segment of floats gets the largest finite magnitude, not an infinity.
Tensor finiteIdentityOf(Reduction reduction, DType dtype) {
    if (!kFloatTypes.contains(dtype) || reduction == Reduction::Sum || reduction == Reduction::Prod)
        return identityOf(reduction, dtype);
    const double largest = dtype == DType::Float16    ? 65504
                           : dtype == DType::BFloat16 ? 0x1.fep127
                           : dtype == DType::Float32  ? std::numeric_limits<float>::max()
                                                      : std::numeric_limits<double>::max();
    return Tensor::filled(dtype, Shape(), reduction == Reduction::Max ? -largest : largest);
}

template <Reduction reduction>
void unsortedSegmentKernel(KernelContext& c) {
    c.set(0, reduceSegments(c.input(0), c.input(1), reduction, finiteIdentityOf(reduction, c.outputType(0)),
                            c.inferredShape(0)));
}

void sortedSegmentShape(ShapeContext& c) {
    withRank(c.shape(1), 1, "the segment ids");
    c.set(0, Shape{kUnknownDim} + withRankAtLeast(c.shape(0), 1).slice(1));
}

template <Reduction reduction, bool mean = false>
void sortedSegmentKernel(KernelContext& c) {
    Shape shape = c.inferredShape(0);
    const Tensor& data = c.input(0);
    const Dims ids = c.input(1).integers();
    mergeDims(data.dim(0), std::ssize(ids));
    if (!std::ranges::is_sorted(ids) || (!ids.empty() && ids[0] < 0))
        fail("the segment ids must be in increasing order, and not negative");
    shape[0] = ids.empty() ? 0 : addDims(ids.back(), 1);

    // A segment with no rows is 0 (1 for a product), so each of the others starts from the identity instead.
    const Tensor identity = identityOf(reduction, data.dtype());
    Tensor result = Tensor::filled(data.dtype(), shape, reduction == Reduction::Prod);
    scatterRows(result, {}, ids, extent(result, 1), identity);
    scatterRows(result, binaryOpOf(reduction), ids, extent(result, 1), data);
    if constexpr (mean) {
        Dims sizes(shape.rank(), 1);
        sizes[0] = shape[0];
        Tensor counts = Tensor::zeros(DType::Int64, sizes);
        scatterRows(counts, "AddV2", ids, 1, Tensor::scalar(int64_t{1}));
        combineInto(counts, "Maximum", Tensor::scalar(int64_t{1}));
        combineInto(result, "Div", converted(counts, data.dtype()));
    }
    c.set(0, std::move(result));
}

/// The row of each id's segment, or zeros for a negative id.
Value rowOfEachId(const Value& segments, const Value& ids) {
    const Value zeroRow =
        apply("Fill", {concatVectors({int32Vector({1}), tailOf(shapeOf(segments), 1)}), scalarOf(segments.dtype(), 0)});
    return apply("GatherV2", {concatVectors({zeroRow, segments}), call("Maximum", ids + 1, 0), int32Scalar(0)});
}

Value sumBySegment(const GradientContext& c, const Value& rows) {
    return apply("UnsortedSegmentSum", {rows, c.input(1), dimOf(c.output(), 0)});
}

void setRowGradient(GradientContext& c, const Value& gradient) {
    c.set(0, reshapeLike(gradient, c.input(0)));
}

void segmentSumGradient(GradientContext& c) {
    setRowGradient(c, rowOfEachId(c.upstream(), c.input(1)));
}

/// Rows share a segment's gradient in proportion to their weights.
void shareSegmentGradient(GradientContext& c, const Value& weights) {
    setRowGradient(c, weights * rowOfEachId(call("DivNoNan", c.upstream(), sumBySegment(c, weights)), c.input(1)));
}

void segmentExtremeGradient(GradientContext& c) {
    const Value& data = c.input(0);
    shareSegmentGradient(c, castTo(call("Equal", data, rowOfEachId(c.output(), c.input(1))), data.dtype()));
}

/// The product of the other rows: that of the nonzero ones, over this one, unless another row is zero.
void segmentProductGradient(GradientContext& c) {
    const Value& data = c.input(0);
    const Value isZero = castTo(call("Equal", data, 0), data.dtype());
    const Value nonzero = data + isZero;
    const Value product = apply("UnsortedSegmentProd", {nonzero, c.input(1), dimOf(c.output(), 0)});
    const Value alone = call("Equal", rowOfEachId(sumBySegment(c, isZero), c.input(1)), isZero);
    setRowGradient(c,
                   onlyWhere(alone, rowOfEachId(c.upstream() * conjugate(product), c.input(1)) / conjugate(nonzero)));
}

void defineSortedSegmentOp(std::string_view name, DTypeSet types, Kernel kernel, GradientRule gradient) {
    defineOp(fmt::format("Segment{}(data: T, segment_ids: Tindices) -> (output: T)", name))
        .types("T", types)
        .types("Tindices", kIndexTypes)
        .shape(sortedSegmentShape)
        .kernel(kernel)
        .gradient(gradient);
}

template <Reduction reduction>
void defineSegmentPair(std::string_view name, DTypeSet types, GradientRule gradient) {
    defineSortedSegmentOp(name, types, sortedSegmentKernel<reduction>, gradient);
    defineOp(fmt::format("UnsortedSegment{}(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: T)",
                         name))
        .types("T", types)
        .types("Tindices", kIndexTypes | DTypeSet{DType::Int16})
        .types("Tnumsegments", kIndexTypes, DType::Int32)
        .shape(unsortedSegmentShape)
        .kernel(unsortedSegmentKernel<reduction>)
        .gradient(gradient);
}

void binCountShape(ShapeContext& c) {
    const std::optional<int64_t> size = knownInteger(c, 1);
    if (size && *size < 0)
        fail("the number of bins cannot be {}", *size);
    const Shape bins{size.value_or(kUnknownDim)};
    if (c.op().name == "Bincount" || c.shape(0).rank() == 0 || c.shape(0).rank() == 1)
        c.set(0, bins);
    else if (c.shape(0).hasRank())
        c.set(0, withRank(c.shape(0), 2).slice(0, 1) + bins);
}

void binCountKernel(KernelContext& c) {
    Tensor result = Tensor::zeros(c.outputType(0), c.inferredShape(0));
    const int64_t bins = result.dim(-1);
    Dims positions = c.input(0).integers();
    for (size_t i = 0; i < positions.size(); ++i) {
        if (positions[i] < 0)
            fail("only values of 0 or more can be counted, but one is {}", positions[i]);
        const int64_t row = result.rank() == 2 ? static_cast<int64_t>(i) / c.input(0).dim(1) : 0;
        positions[i] = positions[i] < bins ? row * bins + positions[i] : -1;
    }
    const bool presenceOnly = c.op().name != "Bincount" && c.attr("binary_output").flag();
    const bool weighted = c.input(2).size() > 0 && !presenceOnly;
    if (weighted)
        mergeShapes(c.input(0).shape(), c.input(2).shape());
    scatterRows(result, presenceOnly ? "" : "AddV2", positions, 1,
                weighted ? c.input(2) : Tensor::filled(result.dtype(), Shape(), 1));
    c.set(0, std::move(result));
}

void defineSegmentOps() {
    defineSegmentPair<Reduction::Sum>("Sum", kNumericTypes, segmentSumGradient);
    defineSegmentPair<Reduction::Prod>("Prod", kNumericTypes, segmentProductGradient);
    defineSegmentPair<Reduction::Max>("Max", kRealTypes, segmentExtremeGradient);
    defineSegmentPair<Reduction::Min>("Min", kRealTypes, segmentExtremeGradient);
    defineSortedSegmentOp("Mean", kNumericTypes, sortedSegmentKernel<Reduction::Sum, true>,
                          [](GradientContext& c) { shareSegmentGradient(c, call("OnesLike", c.input(0))); });

    constexpr DTypeSet countTypes = kIndexTypes | DTypeSet{DType::Float32, DType::Float64};
    defineOp("Bincount(arr: int32, size: int32, weights: T) -> (bins: T)")
        .types("T", countTypes)
        .shape(binCountShape)
        .kernel(binCountKernel);
    defineOp("DenseBincount(input: Tidx, size: Tidx, weights: T) -> (output: T)")
        .types("T", countTypes)
        .types("Tidx", kIndexTypes)
        .attr("binary_output", false)
        .shape(binCountShape)
        .kernel(binCountKernel);
}

const OpGroup kSegmentOps(defineSegmentOps);

} // namespace
} // namespace tfscope::runtime::ops
