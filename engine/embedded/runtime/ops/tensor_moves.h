#pragma once

// Moving elements of any dtype without looking at them. Callers have checked shapes and indices.

#include "runtime/core/tensor.h"

namespace tfscope::runtime::ops {

/// Where the elements of an index space lie in a tensor: position (i, j) is element offset + i steps[0] + j steps[1].
struct Layout {
    int64_t offset = 0;
    Dims steps;
};

/// The row-major steps of a shape.
Dims stepsOf(const Shape& shape);
/// The steps that read `shape` as if it were broadcast to `rank` axes.
Dims broadcastSteps(const Shape& shape, int rank);
/// The number of elements in axes [first, last) of a tensor.
int64_t extent(const Tensor& tensor, int first, int last = INT32_MAX);

inline std::byte* addressOf(Tensor& tensor, int64_t element) {
    return tensor.data<std::byte>() + element * static_cast<int64_t>(sizeOf(tensor.dtype()));
}
inline const std::byte* addressOf(const Tensor& tensor, int64_t element) {
    return tensor.data<std::byte>() + element * static_cast<int64_t>(sizeOf(tensor.dtype()));
}

/// No two positions may share an element of `to`.
void copyStrided(Tensor& to, const Layout& toLayout, const Tensor& from, const Layout& fromLayout, const Shape& sizes);
/// A new tensor of shape `sizes`.
Tensor readStrided(const Tensor& from, const Layout& layout, const Shape& sizes);

Tensor broadcasted(const Tensor& tensor, const Shape& shape);
Tensor transposed(const Tensor& tensor, std::span<const int64_t> permutation);
/// The tensor itself if nobody else can see it, and otherwise a copy.
Tensor writable(Tensor tensor);

/// Joins tensors whose axes before `axis` agree into one of `shape`.
Tensor concatenated(std::span<const Tensor> parts, int axis, const Shape& shape);
/// Joins tensors of one shape, at least one, along a new first axis.
Tensor stacked(std::span<const Tensor> parts);

/// A tensor of `shape` made of the given rows of `from`, each `width` elements long.
Tensor gatherRows(const Tensor& from, std::span<const int64_t> rows, int64_t width, const Shape& shape);
Tensor gatherAlong(const Tensor& from, int axis, std::span<const int64_t> indices);

} // namespace tfscope::runtime::ops
