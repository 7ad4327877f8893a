#pragma once

// The notation of gradient rules. Everything here applies ops, so it runs eagerly or is traced, and is differentiable.

#include "runtime/autodiff/gradient.h"

namespace tfscope::runtime::ops {

Value scalarOf(DType dtype, double value);
Value int32Scalar(int64_t value);
Value int32Vector(std::span<const int64_t> values);
inline Value int32Vector(std::initializer_list<int64_t> values) {
    return int32Vector(std::span(values.begin(), values.size()));
}

Value operator-(const Value& x);
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator+(const Value& a, double b);
Value operator-(const Value& a, double b);
Value operator*(const Value& a, double b);
Value operator-(double a, const Value& b);
Value operator/(double a, const Value& b);

Value call(std::string_view op, const Value& x);
Value call(std::string_view op, const Value& a, const Value& b);
Value call(std::string_view op, const Value& a, double b);

Value castTo(const Value& x, DType dtype);
/// Real values are their own conjugates, and add no node.
Value conjugate(const Value& x);
Value where(const Value& condition, const Value& a, const Value& b);
/// x where the condition holds, and 0 elsewhere.
Value onlyWhere(const Value& condition, const Value& x);
Value zerosLike(const Value& x);

/// These are int32, and constants when known, so that a backward function need not keep x alive for them.
Value shapeOf(const Value& x);
Value sizeOfValue(const Value& x);
Value rankOf(const Value& x);
Value dimOf(const Value& x, int axis);

Value rangeTo(const Value& limit);
Value reshape(const Value& x, const Value& shape);
Value reshapeLike(const Value& x, const Value& like);
Value expandDims(const Value& x, int axis);
Value concatVectors(std::initializer_list<Value> parts);
/// vector[first:]
Value tailOf(const Value& vector, int first);
Value sumOver(const Value& x, int axis, bool keepDims);
/// The gradient of an operand that was broadcast: summed back to the operand's shape.
Value sumToShapeOf(const Value& gradient, const Value& operand);

/// A tensor of x's shape that numbers its elements. An op that only moves elements, applied to it, tells where each
/// of its outputs came from; gatheredFrom() then sends a gradient back that way.
Value positionsIn(const Value& x);
Value gatheredFrom(const Value& x, const Value& positions, const Value& gradient);

/// On matrices or batches of them. Transposing also conjugates.
Value matmul(const Value& a, const Value& b, bool adjointA = false, bool adjointB = false);
Value adjoint(const Value& matrices);

/// The gradient rules of ops that pass their first input on, and of those that only reshape it.
void passGradient(GradientContext& context);
void reshapeGradient(GradientContext& context);

} // namespace tfscope::runtime::ops
