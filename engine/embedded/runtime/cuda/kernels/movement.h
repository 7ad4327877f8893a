#pragma once

// `Word` is any type of the elements' size.

#include "common.h"

namespace tfscope::cuda {

/// Transposes, slices, concatenation, broadcasts and fills.
template <class Word>
struct Move {
    Extents extents;
    Operand<Word> from;
    Word* to = nullptr;
    Steps toSteps;

    TFSCOPE_ANYWHERE int64_t work() const { return extents.count(); }
    TFSCOPE_KERNEL void operator()(int64_t i) const { to[toSteps.offsetOf(i, extents)] = from.at(i, extents); }
};

/// [outer, length, inner] to [outer, count, inner]. A bad index gives zeros, as on TensorFlow's GPU kernels.
template <class Word>
struct Gather {
    int64_t outer = 0;
    int64_t length = 0;
    int64_t inner = 0;
    int64_t count = 0;
    const Word* in = nullptr;
    Indices indices;
    Word* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return outer * count * inner; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        const int64_t index = indices[i / inner % count];
        out[i] = index < 0 || index >= length ? Word() : in[(i / inner / count * length + index) * inner + i % inner];
    }
};

/// [count] to [count, depth].
template <class Word>
struct OneHot {
    int64_t count = 0;
    int64_t depth = 0;
    Indices indices;
    Word on{};
    Word off{};
    Word* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return count * depth; }
    TFSCOPE_KERNEL void operator()(int64_t i) const { out[i] = indices[i / depth] == i % depth ? on : off; }
};

/// Adds `scale` times each row of [count, width] to a row of [length, width], skipping bad indices. A thread owns a
/// column, so there are no atomics and the sum has one order.
template <class T>
struct ScatterAdd {
    int64_t count = 0;
    int64_t length = 0;
    int64_t width = 0;
    const T* rows = nullptr;
    Indices indices;
    T scale{};
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return width; }

    TFSCOPE_KERNEL void operator()(int64_t column) const {
        for (int64_t row = 0; row < count; ++row)
            if (const int64_t index = indices[row]; index >= 0 && index < length)
                out[index * width + column] += scale * rows[row * width + column];
    }
};

} // namespace tfscope::cuda
