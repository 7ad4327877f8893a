#pragma once

#include "runtime/ops/element_loops.h"

namespace tfscope::runtime::ops {

/// activation(a b + bias), for matrices or batches of them that broadcast, of any numeric dtype. Throws when their
/// shapes do not fit. Only float32 and float64 take a bias, with one element per column, or an activation.
Tensor multiplyMatrices(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB,
                        const Tensor* bias = nullptr, ElementLoop activation = nullptr);

} // namespace tfscope::runtime::ops
