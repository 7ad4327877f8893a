#pragma once

#include "runtime/core/tensor.h"

namespace tfscope::runtime::ops {

/// A tensor as tf.print shows it, with `edgeItems` entries from each end of every axis, or all if that is negative.
std::string summaryOf(const Tensor& tensor, int64_t edgeItems);
/// One element as such a summary shows it. A string is quoted.
std::string elementText(const Tensor& tensor, int64_t index);

} // namespace tfscope::runtime::ops
