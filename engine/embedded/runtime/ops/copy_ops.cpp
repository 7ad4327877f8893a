// Ops that copy elements to new positions: tiling, padding, reversing and rolling.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

/// The input, with the rank that an argument of one entry per axis implies.
Shape withOneAxisPerEntry(const Shape& shape, int64_t entries) {
    return entries == kUnknownDim ? shape : withRank(shape, static_cast<int>(entries));
}

void tileShape(ShapeContext& c) {
    Shape shape = withOneAxisPerEntry(c.shape(0), withRank(c.shape(1), 1, "multiples")[0]);
    // TensorFlow takes -1 for unknown here, and rejects it only in the run.
    const std::optional<Dims> given = knownIntegers(c, 1);
    const Shape multiples = given && std::ranges::count(*given, -1) == 0 ? shapeFromInput(c, 1) : c.valueAsShape(1);
    for (int axis = 0; axis < shape.rank(); ++axis)
        shape[axis] = multiplyDims(shape[axis], multiples.dim(axis));
    c.set(0, std::move(shape));
}

void tileKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const Shape shape = c.inferredShape(0);
    const Dims own = stepsOf(x.shape());
    Dims sizes;
    Dims steps;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (c.input(1).integerAt(axis) < 0)
            fail("a tensor cannot be tiled {} times", c.input(1).integerAt(axis));
        sizes.append(Dims{c.input(1).integerAt(axis), x.dim(axis)});
        steps.append(Dims{0, own[axis]});
    }
    c.set(0, readStrided(x, {0, steps}, sizes).reshaped(shape));
}

void tileGradient(GradientContext& c) {
    const Value& x = c.input(0);
    const Value pairs = apply("Pack", {castTo(c.input(1), DType::Int32), shapeOf(x)}, {{"axis", 1}});
    const Value copies = reshape(c.upstream(), reshape(pairs, int32Vector({-1})));
    c.set(0, reshapeLike(call("Sum", copies, rangeTo(rankOf(x)) * 2), x));
}

void paddedShape(ShapeContext& c) {
    const Shape paddings = mergeShapes(withRank(c.shape(1), 2, "paddings"), {kUnknownDim, 2});
    Shape shape = withOneAxisPerEntry(c.shape(0), paddings[0]);
    if (c.inputCount() > 2)
        withRank(c.shape(2), 0, "the padding value");
    const std::optional<Dims> amounts = knownIntegers(c, 1);
    if (!amounts)
        return c.set(0, Shape::ofRank(shape.rank()));
    for (size_t i = 0; i < amounts->size(); ++i) {
        if ((*amounts)[i] < 0)
            fail("padding cannot be negative, but one amount is {}", (*amounts)[i]);
        shape[i / 2] = addDims(shape[i / 2], (*amounts)[i]);
    }
    c.set(0, std::move(shape));
}

void padKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const Shape shape = c.inferredShape(0);
    Tensor result = c.inputCount() > 2 ? writable(broadcasted(c.input(2), shape)) : Tensor::zeros(x.dtype(), shape);
    Layout inside{0, stepsOf(shape)};
    for (int axis = 0; axis < x.rank() && x.size() > 0; ++axis)
        inside.offset += c.input(1).integerAt(2 * axis) * inside.steps[axis];
    copyStrided(result, inside, x, {0, stepsOf(x.shape())}, x.shape());
    c.set(0, std::move(result));
}

void padGradient(GradientContext& c) {
    const Value before = applyAll("Unpack", Values{castTo(c.input(1), DType::Int32)}, {{"num", 2}, {"axis", 1}})[0];
    c.set(0, apply("Slice", {c.upstream(), before, shapeOf(c.input(0))}));
}

void mirrorPadKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const std::string& mode = c.attr("mode").string();
    if (mode != "REFLECT" && mode != "SYMMETRIC")
        fail("the mode must be REFLECT or SYMMETRIC, not {}", mode);
    const int64_t skipsEdge = mode == "REFLECT";
    Tensor result = c.input(0);
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const int64_t size = result.dim(axis);
        const int64_t before = c.input(1).integerAt(2 * axis);
        if (shape[axis] == size)
            continue;
        if (std::max(before, shape[axis] - size - before) > size - skipsEdge)
            fail("{} padding of an axis of size {} can add at most {} entries a side", mode, size, size - skipsEdge);
        Dims sources;
        for (int64_t i = -before; i < shape[axis] - before; ++i)
            sources.push_back(i < 0 ? -i - 1 + skipsEdge : i >= size ? 2 * size - 1 - i - skipsEdge : i);
        result = gatherAlong(result, axis, sources);
    }
    c.set(0, std::move(result));
}

void reverseShape(ShapeContext& c) {
    withRank(c.shape(1), 1, "the axes");
    const Shape& shape = c.shape(0);
    if (const std::optional<Dims> axes = knownIntegers(c, 1); axes && shape.hasRank()) {
        SmallVector<bool, 8> seen(shape.rank(), false);
        for (const int64_t axis : *axes) {
            if (std::exchange(seen[normalAxis(axis, shape.rank())], true))
                fail("axis {} is listed twice", axis);
        }
    }
    c.set(0, shape);
}

void reverseKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    if (x.rank() == 0 || c.inferredShape(0).elementCount() == 0)
        return c.set(0, x);
    Layout layout{0, stepsOf(x.shape())};
    for (const int64_t given : c.input(1).integers()) {
        const int axis = normalAxis(given, x.rank());
        layout.offset += (x.dim(axis) - 1) * layout.steps[axis];
        layout.steps[axis] *= -1;
    }
    c.set(0, readStrided(x, layout, x.shape()));
}

void reverseSequenceKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    const int along = normalAxis(c.attr("seq_dim").integer(), x.rank());
    const int batch = normalAxis(c.attr("batch_dim").integer(), x.rank());
    if (along == batch)
        fail("the sequence axis and the batch axis must differ");
    mergeShapes(c.input(1).shape(), {x.dim(batch)});
    Tensor result = x.clone();
    const Dims steps = stepsOf(x.shape());
    Shape sizes = x.shape();
    sizes[batch] = 1;
    for (int64_t row = 0; row < x.dim(batch); ++row) {
        sizes[along] = c.input(1).integerAt(row);
        if (sizes[along] < 0 || sizes[along] > x.dim(along))
            fail("sequence {} has length {}, on an axis of size {}", row, sizes[along], x.dim(along));
        Layout backwards{row * steps[batch] + (sizes[along] - 1) * steps[along], steps};
        backwards.steps[along] *= -1;
        copyStrided(result, {row * steps[batch], steps}, x, backwards, sizes);
    }
    c.set(0, std::move(result));
}

void rollShape(ShapeContext& c) {
    if (mergeShapes(c.shape(1), c.shape(2)).rank() > 1)
        fail("the shifts and axes must be scalars or vectors, but their shape is {}", c.shape(1));
    c.set(0, withRankAtLeast(c.shape(0), 1));
}

void rollKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    Tensor result = c.input(0);
    for (int64_t i = 0; i < c.input(1).size(); ++i) {
        const int axis = normalAxis(c.input(2).integerAt(i), shape.rank());
        const int64_t size = result.size() == 0 ? 0 : shape[axis];
        Dims sources;
        for (int64_t to = 0; to < size; ++to)
            sources.push_back((to - c.input(1).integerAt(i) % size + size) % size);
        if (size > 0)
            result = gatherAlong(result, axis, sources);
    }
    c.set(0, std::move(result));
}

void selfInverseGradient(GradientContext& c) {
    c.set(0, apply(c.op().name, {c.upstream(), c.input(1)}, c.attrs()));
}

void defineCopyOps() {
    defineOp("Tile(input: T, multiples: Tmultiples) -> (output: T)")
        .types("Tmultiples", kIndexTypes, DType::Int32)
        .shape(tileShape)
        .kernel(tileKernel)
        .gradient(tileGradient);
    for (const char* signature : {"Pad(input: T, paddings: Tpaddings) -> (output: T)",
                                  "PadV2(input: T, paddings: Tpaddings, constant_values: T) -> (output: T)"})
        defineOp(signature)
            .types("Tpaddings", kIndexTypes, DType::Int32)
            .shape(paddedShape)
            .kernel(padKernel)
            .gradient(padGradient);
    defineOp("MirrorPad(input: T, paddings: Tpaddings) -> (output: T)")
        .types("Tpaddings", kIndexTypes, DType::Int32)
        .attr("mode", AttrKind::String)
        .shape(paddedShape)
        .kernel(mirrorPadKernel)
        .gradient([](GradientContext& c) {
            const Value sources = apply("MirrorPad", {positionsIn(c.input(0)), c.input(1)}, {{"mode", c.attr("mode")}});
            c.set(0, gatheredFrom(c.input(0), sources, c.upstream()));
        });
    defineOp("ReverseV2(tensor: T, axis: Tidx) -> (output: T)")
        .types("Tidx", kIndexTypes, DType::Int32)
        .shape(reverseShape)
        .kernel(reverseKernel)
        .gradient(selfInverseGradient);
    defineOp("ReverseSequence(input: T, seq_lengths: Tlen) -> (output: T)")
        .types("Tlen", kIndexTypes, DType::Int64)
        .attr("seq_dim", AttrKind::Int)
        .attr("batch_dim", 0)
        .shape([](ShapeContext& c) {
            Shape shape = c.shape(0);
            if (shape.hasRank()) {
                int64_t& batch = shape[normalAxis(c.attr("batch_dim").integer(), shape.rank())];
                batch = mergeDims(batch, withRank(c.shape(1), 1, "the lengths")[0]);
            }
            c.set(0, std::move(shape));
        })
        .kernel(reverseSequenceKernel)
        .gradient(selfInverseGradient);
    defineOp("Roll(input: T, shift: Tshift, axis: Taxis) -> (output: T)")
        .types("Tshift", kIndexTypes)
        .types("Taxis", kIndexTypes)
        .shape(rollShape)
        .kernel(rollKernel)
        .gradient([](GradientContext& c) {
            c.set(0, apply("Roll", {c.upstream(), -c.input(1), c.input(2)}));
        });
}

const OpGroup kCopyOps(defineCopyOps);

} // namespace
} // namespace tfscope::runtime::ops
