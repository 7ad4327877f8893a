#pragma once

// Arithmetic on whole tensors, for kernels.
//
// Loops are compiled for six types only. The others are widened to one of those, and the result is narrowed again,
// which gives the same wrapping for integers and rounds half precision once.

#include "runtime/core/op_context.h"
#include "runtime/ops/element_loops.h"

namespace tfscope::runtime::ops {

using Complex = std::complex<double>;

/// As the Cast op does. The tensor itself if it has that dtype.
Tensor converted(const Tensor& tensor, DType dtype);
DType wideTypeOf(DType dtype);
inline Tensor widened(const Tensor& tensor) {
    return converted(tensor, wideTypeOf(tensor.dtype()));
}
/// Sets an output from a result that may have been computed in a wider type.
inline void setNarrowed(KernelContext& context, int output, const Tensor& result) {
    context.set(output, converted(result, context.outputType(output)));
}

template <class Visitor>
void visitFloat(DType dtype, Visitor&& visitor) {
    visitAmong<float, double>(dtype, visitor);
}
template <class Visitor>
void visitWideReal(DType dtype, Visitor&& visitor) {
    visitAmong<float, double, int32_t, int64_t, uint64_t>(dtype, visitor);
}
template <class Visitor>
void visitWideNumber(DType dtype, Visitor&& visitor) {
    visitAmong<float, double, int32_t, int64_t, uint64_t, Complex>(dtype, visitor);
}

/// Integer arithmetic wraps, so it is done unsigned.
template <class T>
auto wrapping(T value) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<std::make_unsigned_t<T>>(value);
    else
        return value;
}

/// Runs a binary loop over operands that broadcast to the shape of `out`, which may be one of them.
void runBroadcast(ElementLoop loop, Tensor& out, const Tensor& a, const Tensor& b, int64_t cost = 1);

/// The result of a binary elementwise op whose output has its inputs' dtype: `combine("AddV2", a, b)`.
Tensor combine(std::string_view op, const Tensor& a, const Tensor& b);
/// target = op(target, operand), in place if nobody else can see it. The operand broadcasts to the target's shape.
void combineInto(Tensor& target, std::string_view op, const Tensor& operand);

/// Combines row i of `updates` (or its one element, for a scalar) into row rows[i] of a writable target, in order.
/// Negative rows are skipped, and an empty `op` overwrites.
void scatterRows(Tensor& target, std::string_view op, std::span<const int64_t> rows, int64_t width,
                 const Tensor& updates);

enum class Reduction : uint8_t { Sum, Prod, Max, Min };
/// Reduces the marked axes of a numeric or bool tensor to size 1.
Tensor reduced(const Tensor& tensor, Reduction reduction, std::span<const bool> axes);
/// Reduces the middle axis of the tensor seen as [outer, length, inner], to shape [outer, inner].
Tensor reducedMiddle(const Tensor& tensor, Reduction reduction, int64_t outer, int64_t length, int64_t inner);
/// The scalar that the reduction of nothing gives.
Tensor identityOf(Reduction reduction, DType dtype);
/// The binary op that a reduction repeats.
std::string_view binaryOpOf(Reduction reduction);

} // namespace tfscope::runtime::ops
