// Joining tensors and taking them apart.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

Tensors leadingInputs(const KernelContext& c, int count) {
    Tensors parts;
    for (int input = 0; input < count; ++input)
        parts.push_back(c.input(input));
    return parts;
}

Values allUpstream(const GradientContext& c) {
    Values gradients;
    for (int output = 0; output < c.outputCount(); ++output)
        gradients.push_back(c.upstream(output));
    return gradients;
}

void setEachGradient(GradientContext& c, const Values& gradients) {
    for (size_t input = 0; input < gradients.size(); ++input)
        c.set(static_cast<int>(input), gradients[input]);
}

void packShape(ShapeContext& c) {
    shapeOfAllInputs(c);
    Shape& shape = c.output(0).shape;
    if (shape.hasRank())
        shape.dims().insertAt(normalAxis(c.attr("axis").integer(), shape.rank() + 1), c.inputCount());
}

void concatShape(ShapeContext& c) {
    const int count = c.inputCount() - 1;
    int rank = -1;
    for (int input = 0; input < count; ++input)
        rank = std::max(rank, withRankAtLeast(c.shape(input), 1, "a tensor to concatenate").rank());
    const std::optional<int64_t> given = knownInteger(c, count);
    if (!given || rank < 0)
        return c.set(0, Shape::ofRank(rank));

    const int axis = normalAxis(*given, rank);
    Shape result = Shape::ofRank(rank);
    int64_t length = 0;
    for (int input = 0; input < count; ++input) {
        Shape part = withRank(c.shape(input), rank, "each tensor to concatenate");
        length = addDims(length, std::exchange(part[axis], kUnknownDim));
        if (!part.isCompatibleWith(result))
            fail("shapes {} and {} must agree on every axis but {}", c.shape(0), c.shape(input), axis);
        result = mergeShapes(result, part);
    }
    result[axis] = length;
    c.set(0, std::move(result));
}

void concatGradient(GradientContext& c) {
    const int count = c.inputCount() - 1;
    const Value axis = castTo(c.input(count), DType::Int32);
    const Tensor known = constantValue(c.input(count));
    Values lengths;
    for (int input = 0; input < count; ++input) {
        const Value& part = c.input(input);
        lengths.push_back(
            known ? dimOf(part, static_cast<int>(known.integerAt()))
                  : apply("GatherV2", {shapeOf(part), call("FloorMod", axis, rankOf(part)), int32Scalar(0)}));
    }
    setEachGradient(
        c, applyAll("SplitV", Values{c.upstream(), applyAll("Pack", lengths)[0], axis}, {{"num_split", count}}));
}

/// Sets each output to the next `lengths[i]` entries along the axis.
void cutAlong(KernelContext& c, const Tensor& whole, int axis, const Dims& lengths, bool dropAxis) {
    const Dims steps = stepsOf(whole.shape());
    const bool contiguous = whole.size() > 0 && extent(whole, 0, axis) == 1;
    int64_t offset = 0;
    for (int output = 0; output < c.outputCount(); ++output) {
        Shape shape = whole.shape();
        shape[axis] = lengths[output];
        const Tensor part = contiguous ? whole.slice(offset, shape) : readStrided(whole, {offset, steps}, shape);
        offset += lengths[output] * steps[axis];
        if (dropAxis)
            shape.dims().eraseAt(axis);
        c.set(output, part.reshaped(shape));
    }
}

void unpackShape(ShapeContext& c) {
    Shape shape = c.shape(0);
    if (!shape.hasRank())
        return;
    const int axis = normalAxis(c.attr("axis").integer(), shape.rank());
    mergeDims(shape[axis], c.outputCount());
    shape.dims().eraseAt(axis);
    for (int output = 0; output < c.outputCount(); ++output)
        c.set(output, shape);
}

void unpackKernel(KernelContext& c) {
    const int axis = normalAxis(c.attr("axis").integer(), c.input(0).rank());
    mergeDims(c.input(0).dim(axis), c.outputCount());
    cutAlong(c, c.input(0), axis, Dims(c.outputCount(), 1), true);
}

Dims equalLengths(int64_t total, int count) {
    if (count < 1 || (total != kUnknownDim && total % count != 0))
        fail("an axis of size {} cannot be split into {} equal parts", total, count);
    return Dims(count, total == kUnknownDim ? kUnknownDim : total / count);
}

/// One of the lengths may be -1, and takes the rest.
Dims completedLengths(Dims lengths, int64_t total, int count) {
    if (std::ssize(lengths) != count || std::ranges::count(lengths, -1) > 1)
        fail("there must be {} sizes, at most one of them -1", count);
    int64_t sum = 0;
    for (const int64_t length : lengths) {
        if (length < -1)
            fail("the size of a part cannot be {}", length);
        sum = addDims(sum, std::max<int64_t>(length, 0));
    }
    int64_t* open = std::ranges::find(lengths, -1);
    if (total != kUnknownDim && (open == lengths.end() ? sum != total : sum > total))
        fail("the sizes add up to {}, but the axis has size {}", sum, total);
    if (total != kUnknownDim && open != lengths.end())
        *open = total - sum;
    return lengths;
}

void splitShapes(ShapeContext& c, int valueInput, int axisInput, int sizesInput) {
    Shape shape = c.shape(valueInput);
    const std::optional<int64_t> given = knownInteger(c, axisInput);
    Dims lengths(c.outputCount(), kUnknownDim);
    int axis = -1;
    if (given && shape.hasRank()) {
        axis = normalAxis(*given, shape.rank());
        if (sizesInput < 0)
            lengths = equalLengths(shape[axis], c.outputCount());
        else if (const std::optional<Dims> sizes = knownIntegers(c, sizesInput))
            lengths = completedLengths(*sizes, shape[axis], c.outputCount());
    }
    for (int output = 0; output < c.outputCount(); ++output) {
        if (axis >= 0)
            shape[axis] = lengths[output];
        c.set(output, axis >= 0 ? shape : Shape::ofRank(shape.rank()));
    }
}

Value rejoinUpstream(const GradientContext& c, const Value& axis) {
    if (c.outputCount() == 1)
        return c.upstream();
    Values inputs = allUpstream(c);
    inputs.push_back(axis);
    return applyAll("ConcatV2", inputs)[0];
}

void defineJoinOps() {
    defineOp("Pack(values: N*T) -> (output: T)")
        .attr("axis", 0)
        .shape(packShape)
        .kernel([](KernelContext& c) {
            const Shape shape = c.inferredShape(0);
            const int axis = normalAxis(c.attr("axis").integer(), shape.rank());
            c.set(0, c.inputCount() == 1 ? c.take(0).reshaped(shape)
                                         : concatenated(leadingInputs(c, c.inputCount()), axis, shape));
        })
        .gradient([](GradientContext& c) {
            setEachGradient(
                c, applyAll("Unpack", Values{c.upstream()}, {{"num", c.inputCount()}, {"axis", c.attr("axis")}}));
        });
    defineOp("Unpack(value: T) -> (output: num*T)")
        .attr("axis", 0)
        .shape(unpackShape)
        .kernel(unpackKernel)
        .gradient([](GradientContext& c) {
            c.set(0, applyAll("Pack", allUpstream(c), {{"axis", c.attr("axis")}})[0]);
        });
    defineOp("ConcatV2(values: N*T, axis: Tidx) -> (output: T)")
        .types("Tidx", kIndexTypes, DType::Int32)
        .shape(concatShape)
        .kernel([](KernelContext& c) {
            const int count = c.inputCount() - 1;
            const Shape shape = c.inferredShape(0);
            c.set(0,
                  concatenated(leadingInputs(c, count), normalAxis(c.input(count).integerAt(), shape.rank()), shape));
        })
        .gradient(concatGradient);
    defineOp("Split(split_dim: int32, value: T) -> (output: num_split*T)")
        .shape([](ShapeContext& c) { splitShapes(c, 1, 0, -1); })
        .kernel([](KernelContext& c) {
            const int axis = normalAxis(c.input(0).integerAt(), c.input(1).rank());
            cutAlong(c, c.input(1), axis, equalLengths(c.input(1).dim(axis), c.outputCount()), false);
        })
        .gradient([](GradientContext& c) { c.set(1, rejoinUpstream(c, c.input(0))); });
    defineOp("SplitV(value: T, size_splits: Tlen, split_dim: int32) -> (output: num_split*T)")
        .types("Tlen", kIndexTypes | DTypeSet{DType::Int8}, DType::Int64)
        .shape([](ShapeContext& c) { splitShapes(c, 0, 2, 1); })
        .kernel([](KernelContext& c) {
            const int axis = normalAxis(c.input(2).integerAt(), c.input(0).rank());
            cutAlong(c, c.input(0), axis,
                     completedLengths(c.input(1).integers(), c.input(0).dim(axis), c.outputCount()), false);
        })
        .gradient([](GradientContext& c) { c.set(0, rejoinUpstream(c, c.input(2))); });
}

const OpGroup kJoinOps(defineJoinOps);

} // namespace
} // namespace tfscope::runtime::ops
