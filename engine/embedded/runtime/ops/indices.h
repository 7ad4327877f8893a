#pragma once

// Turning tensors of indices into checked row numbers.

#include "runtime/core/tensor.h"

namespace tfscope::runtime::ops {

inline constexpr DTypeSet kLookupIndexTypes = kIndexTypes | DTypeSet{DType::Int16};

/// The indices, each of which must lie in [0, size).
Dims checkedIndices(const Tensor& indices, int64_t size);
/// For indices whose last axis holds coordinates on the first axes of `shape`: the row that each picks, when those
/// axes are flattened.
Dims checkedCoordinates(const Tensor& indices, const Shape& shape);
/// The shape of what such indices pick from a tensor of `shape`.
Shape shapeAtCoordinates(const Shape& indices, const Shape& shape);

} // namespace tfscope::runtime::ops
