#pragma once

// The arithmetic of launches, as pure functions that need no GPU to be tested.

#include <algorithm>
#include <cstdint>

namespace tfscope::cuda {

constexpr int maxLanes = 256;

struct DeviceLimits {
    int lanes = maxLanes; ///< Threads in a block: a power of two.
    int blocks = 1;       ///< Enough to fill the device. Kernels stride over the rest of their work.
};

struct Grid {
    int blocks = 0;
    int lanes = 0;
};

inline Grid gridFor(int64_t work, bool itemPerBlock, DeviceLimits limits) {
    const int64_t blocks = itemPerBlock ? work : (work + limits.lanes - 1) / limits.lanes;
    return {static_cast<int>(std::min<int64_t>(blocks, limits.blocks)), limits.lanes};
}

/// How many parts one pass of a reduction leaves of `length` elements. A thread folds at most 32, which keeps the
/// device busy and the rounding error of a long sum small.
inline int64_t partsFor(int64_t length) {
    return (length + 31) / 32;
}

/// Row-major matrices, `count` of them, `stride` elements apart. A stride of 0 shares one.
struct Matrices {
    const void* data = nullptr;
    bool transposed = false;
    int64_t stride = 0;
};

/// The arguments of a strided batched GEMM as cuBLAS takes them: c = op(a) op(b), all column-major.
struct BlasCall {
    struct Factor {
        const void* data;
        bool transposed;
        int64_t leading;
        int64_t stride;
    };
    bool isDouble;
    int64_t m, n, k, count;
    Factor a, b;
    void* c; ///< Dense: its leading dimension is m, and its stride m n.
};

/// For row-major c[rows, columns] = op(left) op(right). Read as column-major, every array is its transpose, and
/// c' = right' left', so the factors change places.
inline BlasCall blasCallFor(bool isDouble, int64_t rows, int64_t columns, int64_t depth, Matrices left, Matrices right,
                            void* c, int64_t count = 1) {
    return {isDouble,
            columns,
            rows,
            depth,
            count,
            {right.data, right.transposed, right.transposed ? depth : columns, right.stride},
            {left.data, left.transposed, left.transposed ? rows : depth, left.stride},
            c};
}

} // namespace tfscope::cuda
