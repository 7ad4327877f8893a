#pragma once

// A kernel is a plain struct of its arguments, and the same code runs on a GPU and, in tests, on the CPU.
//
// `work()` counts its items. Most kernels take one item a thread, through `operator()(item)`. A kernel that derives
// from PerBlock takes one item a block, through `operator()(item, block)`, where the block offers `lane()`, `lanes()`,
// `sync()` and `shared()`, an array of one double for each lane.

#include <cmath>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define TFSCOPE_KERNEL __device__
#define TFSCOPE_ANYWHERE __host__ __device__
#else
#define TFSCOPE_KERNEL
#define TFSCOPE_ANYWHERE
#endif

namespace tfscope::cuda {

struct PerBlock {};

constexpr int maxRank = 8;

/// An index space, walked in row-major order.
struct Extents {
    int rank = 0;
    int64_t sizes[maxRank] = {};

    TFSCOPE_ANYWHERE int64_t count() const {
        int64_t total = 1;
        for (int axis = 0; axis < rank; ++axis)
            total *= sizes[axis];
        return total;
    }
};

/// Where each position of an index space lies in an array, in elements.
struct Steps {
    int64_t steps[maxRank] = {};

    TFSCOPE_KERNEL int64_t offsetOf(int64_t position, const Extents& extents) const {
        int64_t offset = 0;
        for (int axis = extents.rank - 1; axis > 0; --axis) {
            offset += position % extents.sizes[axis] * steps[axis];
            position /= extents.sizes[axis];
        }
        return offset + position * steps[0];
    }
};

/// An array on the device or, when `data` is null, one value that travels with the launch.
template <class T>
struct Operand {
    const T* data = nullptr;
    T value{};
    Steps steps;

    TFSCOPE_KERNEL T at(int64_t position, const Extents& extents) const {
        return data ? data[steps.offsetOf(position, extents)] : value;
    }
};

/// A vector of int32 or int64.
struct Indices {
    const void* data = nullptr;
    bool wide = false;

    TFSCOPE_KERNEL int64_t operator[](int64_t at) const {
        return wide ? static_cast<const int64_t*>(data)[at] : static_cast<const int32_t*>(data)[at];
    }
};

/// Integers wrap around, as in TensorFlow.
template <class T>
using Wrapping = std::conditional_t<std::is_same_v<T, int32_t>, uint32_t,
                                    std::conditional_t<std::is_same_v<T, int64_t>, uint64_t, T>>;

/// A NaN wins.
template <class T>
TFSCOPE_KERNEL T largerOf(T a, T b) {
    return a > b || a != a ? a : b; // NOLINT(misc-redundant-expression)
}

template <class T>
TFSCOPE_KERNEL T smallerOf(T a, T b) {
    return a < b || a != a ? a : b; // NOLINT(misc-redundant-expression)
}

} // namespace tfscope::cuda
