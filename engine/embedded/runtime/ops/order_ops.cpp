// Sorting, searching and finding distinct values.

#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

namespace tfscope::runtime::ops {
namespace {

/// Unsigned integers in the order of a real tensor's values, with NaN largest and the two zeros equal. One sort and
/// one search then serve every dtype.
Tensor orderKeys(const Tensor& tensor) {
    constexpr uint64_t signBit = uint64_t{1} << 63;
    if (kUnsignedTypes.contains(tensor.dtype()))
        return converted(tensor, DType::UInt64);
    const bool floating = kFloatTypes.contains(tensor.dtype());
    const Tensor wide = converted(tensor, floating ? DType::Float64 : DType::Int64);
    Tensor keys(DType::UInt64, tensor.shape());
    auto* out = keys.data<uint64_t>();
    for (int64_t i = 0; i < keys.size(); ++i) {
        if (floating) {
            const double value = wide.data<double>()[i];
            const auto bits = std::bit_cast<uint64_t>(value + 0.0);
            out[i] = std::isnan(value) ? UINT64_MAX : bits & signBit ? ~bits : bits | signBit;
        } else {
            out[i] = static_cast<uint64_t>(wide.data<int64_t>()[i]) ^ signBit;
        }
    }
    return keys;
}

void topShapes(ShapeContext& c) {
    Shape shape = withRankAtLeast(c.shape(0), 1);
    const std::optional<int64_t> count = knownInteger(c, 1);
    if (count && (*count < 0 || (shape.dim(-1) != kUnknownDim && *count > shape.dim(-1))))
        fail("the last axis of shape {} does not have a top {}", shape, *count);
    if (shape.hasRank())
        shape.dims().back() = count.value_or(kUnknownDim);
    c.set(0, shape);
    c.set(1, shape);
}

void topKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const Tensor keys = orderKeys(c.input(0));
    const int64_t length = keys.dim(-1);
    const int64_t count = shape.dim(-1);
    Tensor indices(DType::Int64, shape);
    Dims sources(indices.size());
    cpu::parallelFor(count == 0 ? 0 : indices.size() / count, 64 * length, [&](int64_t begin, int64_t end) {
        // Inverted keys sort from the largest, with the lower index first among equals.
        std::vector<std::pair<uint64_t, int64_t>> order(length);
        for (int64_t row = begin; row < end; ++row) {
            for (int64_t i = 0; i < length; ++i)
                order[i] = {~keys.data<uint64_t>()[row * length + i], i};
            std::nth_element(order.begin(), order.begin() + count - 1, order.end());
            std::sort(order.begin(), order.begin() + count);
            for (int64_t i = 0; i < count; ++i) {
                indices.data<int64_t>()[row * count + i] = order[i].second;
                sources[row * count + i] = row * length + order[i].second;
            }
        }
    });
    c.set(0, gatherRows(c.input(0), sources, 1, shape));
    setNarrowed(c, 1, indices);
}

void topGradient(GradientContext& c) {
    const Value& x = c.input(0);
    const Value rowStarts = apply("Min", {positionsIn(x), int32Scalar(-1)}, {{"keep_dims", true}});
    c.set(0, gatheredFrom(x, rowStarts + castTo(c.output(1), DType::Int32), c.upstream()));
}

void inTopKernel(KernelContext& c) {
    bool* out = c.allocate(0).data<bool>();
    const int64_t classes = c.input(0).dim(1);
    for (int64_t row = 0; row < c.input(0).dim(0); ++row) {
        const float* scores = c.input(0).data<float>() + row * classes;
        const int64_t target = c.input(1).integerAt(row);
        out[row] = target >= 0 && target < classes &&
                   std::all_of(scores, scores + classes, [](float score) { return std::isfinite(score); }) &&
                   std::count_if(scores, scores + classes, [&](float score) { return score > scores[target]; }) <
                       c.input(2).integerAt();
    }
}

template <bool afterEquals>
void searchKernel(KernelContext& c) {
    Tensor result(DType::Int64, c.inferredShape(0));
    const Tensor sorted = orderKeys(c.input(0));
    const Tensor values = orderKeys(c.input(1));
    for (int64_t i = 0; i < values.size(); ++i) {
        const uint64_t* row = sorted.data<uint64_t>() + i / values.dim(1) * sorted.dim(1);
        const uint64_t value = values.data<uint64_t>()[i];
        const auto comesFirst = [&](uint64_t key) { return afterEquals ? key <= value : key < value; };
        result.data<int64_t>()[i] = std::partition_point(row, row + sorted.dim(1), comesFirst) - row;
    }
    setNarrowed(c, 0, result);
}

void defineSearch(std::string_view signature, Kernel kernel) {
    defineOp(signature)
        .types("T", kRealTypes)
        .types("out_type", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            const Shape values = withRank(c.shape(1), 2, "the values");
            c.set(0, {mergeDims(withRank(c.shape(0), 2, "the sorted rows")[0], values[0]), values[1]});
        })
        .kernel(kernel)
        .noGradient();
}

void uniqueKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const bool text = x.dtype() == DType::String;
    const Tensor keys = text ? x : orderKeys(x);
    const bool floating = kFloatTypes.contains(x.dtype());
    std::unordered_map<std::string_view, int64_t> numbers;
    Dims firsts;
    Dims counts;
    Dims labels(withRank(x.shape(), 1)[0]);
    for (int64_t i = 0; i < x.size(); ++i) {
        const std::string_view key =
            text ? std::string_view(x.data<std::string>()[i]) : std::string_view(keys.data<char>() + i * 8, 8);
        // No NaN equals another.
        const bool isNan = floating && keys.data<uint64_t>()[i] == UINT64_MAX;
        labels[i] = isNan ? std::ssize(firsts) : numbers.try_emplace(key, std::ssize(firsts)).first->second;
        if (labels[i] == std::ssize(firsts)) {
            firsts.push_back(i);
            counts.push_back(0);
        }
        ++counts[labels[i]];
    }
    c.set(0, gatherAlong(x, 0, firsts));
    c.set(1, Tensor::ofIntegers(labels, c.outputType(1)));
    if (c.outputCount() > 2)
        c.set(2, Tensor::ofIntegers(counts, c.outputType(2)));
}

void defineOrderOps() {
    constexpr DTypeSet positionTypes = kIndexTypes | DTypeSet{DType::Int16};
    defineOp("TopKV2(input: T, k: Tk) -> (values: T, indices: index_type)")
        .types("T", kRealTypes)
        .types("Tk", positionTypes, DType::Int32)
        .types("index_type", positionTypes, DType::Int32)
        .attr("sorted", true)
        .shape(topShapes)
        .kernel(topKernel)
        .gradient(topGradient);
    defineOp("InTopKV2(predictions: float32, targets: T, k: T) -> (precision: bool)")
        .types("T", kIndexTypes, DType::Int32)
        .shape([](ShapeContext& c) {
            c.set(0, {mergeDims(withRank(c.shape(0), 2, "the predictions")[0],
                                withRank(c.shape(1), 1, "the targets")[0])});
        })
        .kernel(inTopKernel)
        .noGradient();
    defineSearch("LowerBound(sorted_inputs: T, values: T) -> (output: out_type)", searchKernel<false>);
    defineSearch("UpperBound(sorted_inputs: T, values: T) -> (output: out_type)", searchKernel<true>);
    for (const char* signature :
         {"Unique(x: T) -> (y: T, idx: out_idx)", "UniqueWithCounts(x: T) -> (y: T, idx: out_idx, count: out_idx)"}) {
        defineOp(signature)
            .types("T", kRealTypes | DTypeSet{DType::Bool, DType::String})
            .types("out_idx", kIndexTypes, DType::Int32)
            .shape([](ShapeContext& c) {
                for (int output = 0; output < c.outputCount(); ++output)
                    c.set(output, output == 1 ? withRank(c.shape(0), 1) : Shape{kUnknownDim});
            })
            .kernel(uniqueKernel);
    }
}

const OpGroup kOrderOps(defineOrderOps);

} // namespace
} // namespace tfscope::runtime::ops
