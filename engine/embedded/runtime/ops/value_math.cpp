#include "runtime/ops/value_math.h"

namespace tfscope::runtime::ops {

Value scalarOf(DType dtype, double value) {
    return constant(Tensor::filled(dtype, Shape(), value));
}

Value int32Scalar(int64_t value) {
    return constant(Tensor::scalar(static_cast<int32_t>(value)));
}

Value int32Vector(std::span<const int64_t> values) {
    return constant(Tensor::ofIntegers(values));
}

Value call(std::string_view op, const Value& x) {
    return apply(op, {x});
}

Value call(std::string_view op, const Value& a, const Value& b) {
    return apply(op, {a, b});
}

Value call(std::string_view op, const Value& a, double b) {
    return apply(op, {a, scalarOf(a.dtype(), b)});
}

Value operator-(const Value& x) {
    return call("Neg", x);
}

Value operator+(const Value& a, const Value& b) {
    return call("AddV2", a, b);
}

Value operator-(const Value& a, const Value& b) {
    return call("Sub", a, b);
}

Value operator*(const Value& a, const Value& b) {
    return call("Mul", a, b);
}

Value operator/(const Value& a, const Value& b) {
    return call("RealDiv", a, b);
}

Value operator+(const Value& a, double b) {
    return call("AddV2", a, b);
}

Value operator-(const Value& a, double b) {
    return call("Sub", a, b);
}

Value operator*(const Value& a, double b) {
    return call("Mul", a, b);
}

Value operator-(double a, const Value& b) {
    return scalarOf(b.dtype(), a) - b;
}

Value operator/(double a, const Value& b) {
    return scalarOf(b.dtype(), a) / b;
}

Value castTo(const Value& x, DType dtype) {
    return x.dtype() == dtype ? x : apply("Cast", {x}, {{"DstT", dtype}});
}

Value conjugate(const Value& x) {
    return kComplexTypes.contains(x.dtype()) ? call("Conj", x) : x;
}

Value where(const Value& condition, const Value& a, const Value& b) {
    return apply("SelectV2", {condition, a, b});
}

Value onlyWhere(const Value& condition, const Value& x) {
    return where(condition, x, scalarOf(x.dtype(), 0));
}

Value zerosLike(const Value& x) {
    return call("ZerosLike", x);
}

Value shapeOf(const Value& x) {
    return x.shape().isFullyKnown() ? int32Vector(x.shape().dims()) : call("Shape", x);
}

Value sizeOfValue(const Value& x) {
    return x.shape().isFullyKnown() ? int32Scalar(x.shape().elementCount()) : call("Size", x);
}

Value rankOf(const Value& x) {
    return x.shape().hasRank() ? int32Scalar(x.rank()) : call("Rank", x);
}

Value dimOf(const Value& x, int axis) {
    if (x.shape().dim(axis) != kUnknownDim)
        return int32Scalar(x.shape().dim(axis));
    return apply("StridedSlice", {shapeOf(x), int32Vector({axis}), int32Vector({axis + 1}), int32Vector({1})},
                 {{"shrink_axis_mask", 1}});
}

Value rangeTo(const Value& limit) {
    return apply("Range", {int32Scalar(0), limit, int32Scalar(1)});
}

Value reshape(const Value& x, const Value& shape) {
    return call("Reshape", x, shape);
}

Value reshapeLike(const Value& x, const Value& like) {
    return x.shape().isFullyKnown() && x.shape() == like.shape() ? x : reshape(x, shapeOf(like));
}

Value expandDims(const Value& x, int axis) {
    return call("ExpandDims", x, int32Scalar(axis));
}

Value concatVectors(std::initializer_list<Value> parts) {
    Values inputs(parts);
    inputs.push_back(int32Scalar(0));
    return applyAll("ConcatV2", inputs)[0];
}

Value tailOf(const Value& vector, int first) {
    return apply("StridedSlice", {vector, int32Vector({first}), int32Vector({0}), int32Vector({1})}, {{"end_mask", 1}});
}

Value sumOver(const Value& x, int axis, bool keepDims) {
    return apply("Sum", {x, int32Scalar(axis)}, {{"keep_dims", keepDims}});
}

Value sumToShapeOf(const Value& gradient, const Value& operand) {
    const Shape& from = gradient.shape();
    const Shape& to = operand.shape();
    if (!from.hasRank() || !to.isFullyKnown()) {
        const Value shape = shapeOf(operand);
        const Value axes = applyAll("BroadcastGradientArgs", Values{shape, shapeOf(gradient)})[0];
        return reshape(apply("Sum", {gradient, axes}, {{"keep_dims", true}}), shape);
    }
    const int added = from.rank() - to.rank();
    Dims axes;
    for (int axis = 0; axis < from.rank(); ++axis) {
        if (axis < added || (to[axis - added] == 1 && from[axis] != 1))
            axes.push_back(axis);
    }
    if (axes.empty())
        return reshapeLike(gradient, operand);
    return reshapeLike(apply("Sum", {gradient, int32Vector(axes)}, {{"keep_dims", added == 0}}), operand);
}

Value positionsIn(const Value& x) {
    return reshapeLike(rangeTo(sizeOfValue(x)), x);
}

Value gatheredFrom(const Value& x, const Value& positions, const Value& gradient) {
    return reshapeLike(apply("UnsortedSegmentSum", {gradient, positions, sizeOfValue(x)}), x);
}

Value matmul(const Value& a, const Value& b, bool adjointA, bool adjointB) {
    return apply("BatchMatMulV2", {a, b}, {{"adj_x", adjointA}, {"adj_y", adjointB}});
}

Value adjoint(const Value& matrices) {
    return conjugate(apply("Einsum", {matrices}, {{"equation", "...ij->...ji"}}));
}

void passGradient(GradientContext& context) {
    context.set(0, context.rawUpstream());
}

void reshapeGradient(GradientContext& context) {
    context.set(0, reshapeLike(context.upstream(), context.input(0)));
}

} // namespace tfscope::runtime::ops
