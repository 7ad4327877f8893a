// Picking elements by index, from tensors and from variables.

#include "runtime/ops/indices.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"
#include "runtime/ops/variable_access.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

struct GatherAxes {
    int batch;
    int axis;
};

GatherAxes gatherAxes(const OpContext& c, const Shape& params, const Shape& indices, int64_t axis) {
    const int64_t given = c.attr("batch_dims").integer();
    const int64_t batch = given < 0 ? given + indices.rank() : given;
    if (batch < 0 || batch > indices.rank())
        fail("batch_dims cannot be {} for indices of shape {}", given, indices);
    // With batch axes, an axis of 0 stands for the first one after them.
    const int along = normalAxis(axis == 0 ? batch : axis, params.rank());
    if (along < batch)
        fail("axis {} is one of the {} batch axes", along, batch);
    return {static_cast<int>(batch), along};
}

Shape gatheredShape(const OpContext& c, const Shape& params, const Shape& indices, std::optional<int64_t> axis) {
    if (!withRankAtLeast(params, 1, "params").hasRank() || !indices.hasRank())
        return Shape::unknown();
    if (!axis)
        return Shape::ofRank(params.rank() + indices.rank() - 1 - gatherAxes(c, params, indices, 0).batch);
    const auto [batch, along] = gatherAxes(c, params, indices, *axis);
    return params.slice(0, along) + indices.slice(batch) + params.slice(along + 1);
}

Tensor gathered(const KernelContext& c, const Tensor& params, int64_t axis) {
    const Tensor& indices = c.input(1);
    const Shape shape = gatheredShape(c, params.shape(), indices.shape(), axis);
    const auto [batch, along] = gatherAxes(c, params.shape(), indices.shape(), axis);
    mergeShapes(params.shape().slice(0, batch), indices.shape().slice(0, batch));
    if (shape.elementCount() == 0)
        return Tensor(params.dtype(), shape);
    const Dims picks = checkedIndices(indices, params.dim(along));
    if (batch == 0)
        return gatherAlong(params, along, picks).reshaped(shape);

    const int64_t perBatch = extent(indices, batch);
    const int64_t between = extent(params, batch, along);
    Dims rows;
    for (int64_t outer = 0; outer < extent(params, 0, along); ++outer) {
        for (int64_t i = 0; i < perBatch; ++i)
            rows.push_back(outer * params.dim(along) + picks[outer / between * perBatch + i]);
    }
    return gatherRows(params, rows, extent(params, along + 1), shape);
}

Tensor gatheredAtCoordinates(const Tensor& params, const Tensor& indices) {
    withRankAtLeast(params.shape(), 1, "params");
    const Dims rows = checkedCoordinates(indices, params.shape());
    return gatherRows(params, rows, extent(params, static_cast<int>(indices.dim(-1))),
                      shapeAtCoordinates(indices.shape(), params.shape()));
}

Value shapeOfParams(const Value& params) {
    if (params.dtype() != DType::Resource)
        return shapeOf(params);
    const HandleDataPtr handle = params.handle();
    return handle && handle->shape.isFullyKnown() ? int32Vector(handle->shape.dims()) : call("VariableShape", params);
}

/// The gradient of picking whole rows is those rows alone.
Gradient sparseRows(const Value& params, const Value& indices, const Value& upstream) {
    const Value shape = shapeOfParams(params);
    if (indices.rank() == 1)
        return {upstream, indices, shape};
    const Value count = expandDims(sizeOfValue(indices), 0);
    return {reshape(upstream, concatVectors({count, tailOf(shape, 1)})), reshape(indices, count), shape};
}

void gatherGradient(GradientContext& c) {
    const Value axis = c.inputCount() > 2 ? c.input(2) : int32Scalar(0);
    const Tensor knownAxis = constantValue(axis);
    const AttrValue& batchDims = c.attr("batch_dims");
    if (knownAxis && knownAxis.integerAt() == 0 && batchDims.integer() == 0)
        return c.set(0, sparseRows(c.input(0), c.input(1), c.upstream()));
    const Value params = c.input(0).dtype() == DType::Resource ? zeroGradient(c.input(0)) : c.input(0);
    const Value sources = apply("GatherV2", {positionsIn(params), c.input(1), axis}, {{"batch_dims", batchDims}});
    c.set(0, gatheredFrom(params, sources, c.upstream()));
}

void gatherNdGradient(GradientContext& c) {
    const Value& indices = c.input(1);
    if (indices.rank() == 2 && indices.shape()[1] == 1)
        return c.set(0, sparseRows(c.input(0), reshape(indices, int32Vector({-1})), c.upstream()));
    c.set(0, apply("ScatterNd", {indices, c.upstream(), castTo(shapeOfParams(c.input(0)), indices.dtype())}));
}

void coordinatesOfNonzero(KernelContext& c) {
    const Tensor mask = converted(c.input(0), DType::Bool);
    const bool* flags = mask.data<bool>();
    const Dims steps = stepsOf(mask.shape());
    auto* out = c.allocate(0, {std::count(flags, flags + mask.size(), true), mask.rank()}).data<int64_t>();
    for (int64_t i = 0; i < mask.size(); ++i) {
        for (int axis = 0; flags[i] && axis < mask.rank(); ++axis)
            *out++ = i / steps[axis] % mask.shape()[axis];
    }
}

void partitionShapes(ShapeContext& c) {
    const Shape& labels = c.shape(1);
    if (!labels.hasRank())
        return;
    mergeShapes(c.shape(0).slice(0, labels.rank()), labels);
    for (int output = 0; output < c.outputCount(); ++output)
        c.set(output, Shape{kUnknownDim} + c.shape(0).slice(labels.rank()));
}

void partitionKernel(KernelContext& c) {
    const Dims labels = checkedIndices(c.input(1), c.outputCount());
    std::vector<Dims> rows(c.outputCount());
    for (size_t i = 0; i < labels.size(); ++i)
        rows[labels[i]].push_back(static_cast<int64_t>(i));
    for (int output = 0; output < c.outputCount(); ++output) {
        Shape shape = c.inferredShape(output);
        shape[0] = std::ssize(rows[output]);
        c.set(output, gatherRows(c.input(0), rows[output], extent(c.input(0), c.input(1).rank()), shape));
    }
}

void partitionGradient(GradientContext& c) {
    Values inputs = applyAll("DynamicPartition", Values{positionsIn(c.input(1)), c.input(1)},
                             {{"num_partitions", c.outputCount()}});
    for (int output = 0; output < c.outputCount(); ++output)
        inputs.push_back(c.upstream(output));
    c.set(0, reshapeLike(applyAll("DynamicStitch", inputs, {{"N", c.outputCount()}})[0], c.input(0)));
}

void stitchShape(ShapeContext& c) {
    const int count = c.inputCount() / 2;
    int64_t length = 0;
    Shape row = Shape::unknown();
    for (int part = 0; part < count; ++part) {
        const Shape& indices = c.shape(part);
        if (indices.hasRank()) {
            mergeShapes(c.shape(count + part).slice(0, indices.rank()), indices);
            row = mergeShapes(row, c.shape(count + part).slice(indices.rank()));
        }
        const std::optional<Dims> known = knownIntegers(c, part);
        if (!known || length == kUnknownDim)
            length = kUnknownDim;
        else if (!known->empty())
            length = std::max(length, std::ranges::max(*known) + 1);
    }
    c.set(0, Shape{length} + row);
}

void stitchKernel(KernelContext& c) {
    const int count = c.inputCount() / 2;
    Tensor result = Tensor::zeros(c.outputType(0), c.inferredShape(0));
    for (int part = 0; part < count; ++part)
        scatterRows(result, {}, checkedIndices(c.input(part), result.dim(0)), extent(result, 1), c.input(count + part));
    c.set(0, std::move(result));
}

void defineGatherOps() {
    defineOp("GatherV2(params: Tparams, indices: Tindices, axis: Taxis) -> (output: Tparams)")
        .types("Tindices", kLookupIndexTypes)
        .types("Taxis", kIndexTypes)
        .attr("batch_dims", 0)
        .shape([](ShapeContext& c) { c.set(0, gatheredShape(c, c.shape(0), c.shape(1), knownInteger(c, 2))); })
        .kernel([](KernelContext& c) { c.set(0, gathered(c, c.input(0), c.input(2).integerAt())); })
        .gradient(gatherGradient);
    defineOp("ResourceGather(resource: resource, indices: Tindices) -> (output: dtype)")
        .types("Tindices", kIndexTypes)
        .attr("batch_dims", 0)
        .attr("validate_indices", true)
        .effect(Effect::Reads)
        .shape([](ShapeContext& c) { c.set(0, gatheredShape(c, variableShape(c), c.shape(1), 0)); })
        .kernel([](KernelContext& c) { c.set(0, gathered(c, readVariable(c, c.outputType(0)), 0)); })
        .gradient(gatherGradient);
    defineOp("GatherNd(params: Tparams, indices: Tindices) -> (output: Tparams)")
        .types("Tindices", kLookupIndexTypes)
        .attr("bad_indices_policy", "")
        .shape([](ShapeContext& c) { c.set(0, shapeAtCoordinates(c.shape(1), c.shape(0))); })
        .kernel([](KernelContext& c) { c.set(0, gatheredAtCoordinates(c.input(0), c.input(1))); })
        .gradient(gatherNdGradient);
    defineOp("ResourceGatherNd(resource: resource, indices: Tindices) -> (output: dtype)")
        .types("Tindices", kIndexTypes)
        .effect(Effect::Reads)
        .shape([](ShapeContext& c) { c.set(0, shapeAtCoordinates(c.shape(1), variableShape(c))); })
        .kernel([](KernelContext& c) { c.set(0, gatheredAtCoordinates(readVariable(c, c.outputType(0)), c.input(1))); })
        .gradient(gatherNdGradient);
    defineOp("Where(input: T) -> (index: int64)")
        .types("T", kPlainTypes, DType::Bool)
        .shape([](ShapeContext& c) {
            c.set(0, {kUnknownDim, c.shape(0).rank()});
        })
        .kernel(coordinatesOfNonzero)
        .noGradient();
    defineOp("DynamicPartition(data: T, partitions: int32) -> (outputs: num_partitions*T)")
        .shape(partitionShapes)
        .kernel(partitionKernel)
        .gradient(partitionGradient);
    defineOp("DynamicStitch(indices: N*int32, data: N*T) -> (merged: T)")
        .shape(stitchShape)
        .kernel(stitchKernel)
        .gradient([](GradientContext& c) {
            const int count = c.inputCount() / 2;
            for (int part = 0; part < count; ++part)
                c.set(count + part, apply("GatherV2", {c.upstream(), c.input(part), int32Scalar(0)}));
        });
}

const OpGroup kGatherOps(defineGatherOps);

} // namespace
} // namespace tfscope::runtime::ops
