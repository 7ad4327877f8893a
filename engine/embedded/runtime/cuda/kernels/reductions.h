#pragma once

#include "common.h"

namespace tfscope::cuda {

enum class Fold { Sum, Product, Max, Min };

template <class T>
TFSCOPE_KERNEL T folded(Fold fold, T a, T b) {
    switch (fold) {
    case Fold::Sum: return T(Wrapping<T>(a) + Wrapping<T>(b));
    case Fold::Product: return T(Wrapping<T>(a) * Wrapping<T>(b));
    case Fold::Max: return largerOf(a, b);
    default: return smallerOf(a, b);
    }
}

/// Gives every lane the fold of all lanes' values. The number of lanes is a power of two.
template <class T, class Block>
TFSCOPE_KERNEL T foldedOverLanes(Fold fold, T value, Block& block) {
    T* values = reinterpret_cast<T*>(block.shared());
    values[block.lane()] = value;
    block.sync();
    for (int half = block.lanes() / 2; half > 0; half /= 2) {
        if (block.lane() < half)
            values[block.lane()] = folded(fold, values[block.lane()], values[block.lane() + half]);
        block.sync();
    }
    const T result = values[0];
    block.sync();
    return result;
}

/// [outer, length, inner] to [outer, parts, inner]. Part p folds every `parts`th element from the pth, so that
/// neighbouring threads read neighbouring memory. There are no more parts than elements.
template <class T>
struct Reduce {
    Fold fold{};
    int64_t outer = 0;
    int64_t length = 0;
    int64_t inner = 0;
    int64_t parts = 1;
    const T* in = nullptr;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return outer * parts * inner; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        const T* column = in + i / inner / parts * length * inner + i % inner;
        int64_t at = i / inner % parts;
        T result = column[at * inner];
        while ((at += parts) < length)
            result = folded(fold, result, column[at * inner]);
        out[i] = result;
    }
};

/// [outer, length, inner] to the first position of the largest or smallest, as int64.
template <class T>
struct ArgExtreme {
    bool largest = true;
    int64_t outer = 0;
    int64_t length = 0;
    int64_t inner = 0;
    const T* in = nullptr;
    int64_t* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return outer * inner; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        const T* column = in + i / inner * length * inner + i % inner;
        int64_t best = 0;
        for (int64_t at = 1; at < length; ++at)
            if (largest ? column[at * inner] > column[best * inner] : column[at * inner] < column[best * inner])
                best = at;
        out[i] = best;
    }
};

/// Over the rows of [rows, width]. With labels it gives the cross-entropy in `loss` and its gradient in `out`;
/// a bad sparse label gives NaN, as on TensorFlow's GPU kernels.
template <class T>
struct Softmax : PerBlock {
    int64_t rows = 0;
    int64_t width = 0;
    const T* in = nullptr;
    T* out = nullptr;
    bool logarithm = false;
    const T* denseLabels = nullptr;
    Indices sparseLabels;
    T* loss = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return rows; }

    template <class Block>
    TFSCOPE_KERNEL void operator()(int64_t row, Block& block) const {
        const T* logits = in + row * width;
        T peak = logits[0];
        for (int64_t i = block.lane(); i < width; i += block.lanes())
            peak = largerOf(peak, logits[i]);
        peak = foldedOverLanes(Fold::Max, peak, block);
        T total = 0;
        for (int64_t i = block.lane(); i < width; i += block.lanes())
            total += std::exp(logits[i] - peak);
        total = foldedOverLanes(Fold::Sum, total, block);

        const int64_t label = sparseLabels.data ? sparseLabels[row] : 0;
        const T logTotal = label < 0 || label >= width ? T(NAN) : std::log(total);
        T entropy = 0;
        for (int64_t i = block.lane(); i < width; i += block.lanes()) {
            const T logShare = logits[i] - peak - logTotal;
            const T target = denseLabels ? denseLabels[row * width + i] : T(sparseLabels.data && i == label);
            entropy -= denseLabels || target != 0 ? target * logShare : 0;
            out[row * width + i] = logarithm ? logShare : std::exp(logShare) - target;
        }
        if (loss) {
            entropy = foldedOverLanes(Fold::Sum, entropy, block);
            if (block.lane() == 0)
                loss[row] = std::isnan(logTotal) ? logTotal : entropy;
        }
    }
};

} // namespace tfscope::cuda
