#pragma once

#include "runtime/cpu/loops.h"

namespace tfscope::cpu {

/// Computes the product, on several threads if it is large. For float and double.
template <typename T>
void gemm(const Product<T>& product);

/// A product's work, in the unit of parallelCost.
inline int64_t productCost(int64_t m, int64_t n, int64_t k) {
    return static_cast<int64_t>(static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k + 4) / 12) + 1;
}

} // namespace tfscope::cpu
