#include "runtime/ops/shape_rules.h"

namespace tfscope::runtime::ops {

int normalAxis(int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        fail("axis {} does not exist in a tensor of rank {}", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape withRank(const Shape& shape, int rank, std::string_view what) {
    if (!shape.hasRank())
        return Shape::ofRank(rank);
    if (shape.rank() != rank)
        fail("{} must have rank {}, but its shape is {}", what, rank, shape);
    return shape;
}

const Shape& withRankAtLeast(const Shape& shape, int rank, std::string_view what) {
    if (shape.hasRank() && shape.rank() < rank)
        fail("{} must have rank {} or more, but its shape is {}", what, rank, shape);
    return shape;
}

int64_t mergeDims(int64_t a, int64_t b) {
    if (a != b && a != kUnknownDim && b != kUnknownDim)
        fail("two dimensions that must be equal are {} and {}", a, b);
    return a == kUnknownDim ? b : a;
}

Shape mergeShapes(const Shape& a, const Shape& b) {
    std::optional<Shape> merged = a.mergedWith(b);
    if (!merged)
        fail("two shapes that must be equal are {} and {}", a, b);
    return std::move(*merged);
}

int64_t addDims(int64_t a, int64_t b) {
    int64_t sum = kUnknownDim;
    if (a != kUnknownDim && b != kUnknownDim && __builtin_add_overflow(a, b, &sum))
        fail("a dimension of {} + {} is too large", a, b);
    return sum;
}

int64_t multiplyDims(int64_t a, int64_t b) {
    int64_t product = a == 0 || b == 0 ? 0 : kUnknownDim;
    if (a != kUnknownDim && b != kUnknownDim && __builtin_mul_overflow(a, b, &product))
        fail("a dimension of {} x {} is too large", a, b);
    return product;
}

std::optional<Dims> knownIntegers(const ShapeContext& context, int input) {
    const Tensor value = context.constant(input);
    return value ? std::optional(value.integers()) : std::nullopt;
}

std::optional<int64_t> knownInteger(const ShapeContext& context, int input) {
    const int64_t count = context.shape(input).elementCount();
    if (count >= 0 && count != 1)
        fail("input {} must be one integer, but its shape is {}", input, context.shape(input));
    const Tensor value = context.constant(input);
    return value ? std::optional(value.integerAt()) : std::nullopt;
}

Shape shapeFromInput(const ShapeContext& context, int input) {
    withRank(context.shape(input), 1, "a shape");
    const std::optional<Dims> sizes = knownIntegers(context, input);
    if (!sizes)
        return context.valueAsShape(input);
    for (const int64_t size : *sizes) {
        if (size < 0)
            fail("a dimension cannot be negative, but one is {}", size);
    }
    return *sizes;
}

void scalarShape(ShapeContext& context) {
    context.set(0, Shape());
}

void shapeOfFirstInput(ShapeContext& context) {
    context.set(0, context.shape(0));
}

void shapeOfAllInputs(ShapeContext& context) {
    Shape merged = context.shape(0);
    for (int input = 1; input < context.inputCount(); ++input)
        merged = mergeShapes(merged, context.shape(input));
    context.set(0, std::move(merged));
}

void broadcastShapeOfInputs(ShapeContext& context) {
    Shape result = context.shape(0);
    for (int input = 1; input < context.inputCount(); ++input)
        result = broadcastShapes(result, context.shape(input));
    context.set(0, std::move(result));
}

} // namespace tfscope::runtime::ops
