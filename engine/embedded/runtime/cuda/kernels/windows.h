#pragma once

// Windows that slide over NHWC images. A convolution is these patches and a matrix product.

#include "common.h"

namespace tfscope::cuda {

struct WindowAxis {
    int64_t size = 0;    ///< Of the image.
    int64_t windows = 0; ///< The size of the result.
    int64_t taps = 0;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t padding = 0; ///< Before the image.

    /// The place that a window's tap reads, or -1 in the padding.
    TFSCOPE_KERNEL int64_t placeOf(int64_t window, int64_t tap) const {
        const int64_t place = window * stride + tap * dilation - padding;
        return place < 0 || place >= size ? -1 : place;
    }

    /// The window whose tap reads a place, or -1.
    TFSCOPE_KERNEL int64_t windowOf(int64_t place, int64_t tap) const {
        const int64_t start = place + padding - tap * dilation;
        return start < 0 || start % stride != 0 || start / stride >= windows ? -1 : start / stride;
    }
};

struct Windows {
    int64_t batch = 0;
    WindowAxis y;
    WindowAxis x;
    int64_t channels = 0;

    TFSCOPE_ANYWHERE int64_t count() const { return batch * y.windows * x.windows; }
    TFSCOPE_ANYWHERE int64_t taps() const { return y.taps * x.taps; }
    TFSCOPE_ANYWHERE int64_t pixels() const { return batch * y.size * x.size; }

    /// The pixel that a window's tap reads, or -1.
    TFSCOPE_KERNEL int64_t pixelOf(int64_t window, int64_t tap) const {
        const int64_t row = y.placeOf(window / x.windows % y.windows, tap / x.taps);
        const int64_t column = x.placeOf(window % x.windows, tap % x.taps);
        return row < 0 || column < 0 ? -1 : (window / x.windows / y.windows * y.size + row) * x.size + column;
    }

    /// The window whose tap reads a pixel, or -1.
    TFSCOPE_KERNEL int64_t windowOf(int64_t pixel, int64_t tap) const {
        const int64_t row = y.windowOf(pixel / x.size % y.size, tap / x.taps);
        const int64_t column = x.windowOf(pixel % x.size, tap % x.taps);
        return row < 0 || column < 0 ? -1 : (pixel / x.size / y.size * y.windows + row) * x.windows + column;
    }
};

/// Images to [windows, taps, channels].
template <class T>
struct Patches {
    Windows windows;
    const T* images = nullptr;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return windows.count() * windows.taps() * windows.channels; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        const int64_t entry = i / windows.channels;
        const int64_t pixel = windows.pixelOf(entry / windows.taps(), entry % windows.taps());
        out[i] = pixel < 0 ? 0 : images[pixel * windows.channels + i % windows.channels];
    }
};

/// The transpose of Patches: each pixel gets the sum of the entries that read it.
template <class T>
struct SumPatches {
    Windows windows;
    const T* patches = nullptr;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return windows.pixels() * windows.channels; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        T sum = 0;
        for (int64_t tap = 0; tap < windows.taps(); ++tap)
            if (const int64_t window = windows.windowOf(i / windows.channels, tap); window >= 0)
                sum += patches[(window * windows.taps() + tap) * windows.channels + i % windows.channels];
        out[i] = sum;
    }
};

/// Max or average pooling, or with `upstream` its gradient. Padding never wins and is not counted.
template <class T>
struct Pool {
    Windows windows;
    bool average = false;
    const T* images = nullptr; ///< Not read for the gradient of an average.
    const T* upstream = nullptr;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return (upstream ? windows.pixels() : windows.count()) * windows.channels; }

    TFSCOPE_KERNEL void operator()(int64_t i) const {
        const int64_t channel = i % windows.channels;
        out[i] = upstream ? gradientAt(i / windows.channels, channel) : pooled(i / windows.channels, channel);
    }

    TFSCOPE_KERNEL T pooled(int64_t window, int64_t channel) const {
        T result = average ? 0 : -INFINITY;
        for (int64_t tap = 0; tap < windows.taps(); ++tap) {
            if (const int64_t pixel = windows.pixelOf(window, tap); pixel >= 0) {
                const T value = images[pixel * windows.channels + channel];
                result = average ? result + value : largerOf(result, value);
            }
        }
        return average ? result / area(window) : result;
    }

    TFSCOPE_KERNEL T gradientAt(int64_t pixel, int64_t channel) const {
        T sum = 0;
        for (int64_t tap = 0; tap < windows.taps(); ++tap) {
            const int64_t window = windows.windowOf(pixel, tap);
            if (window >= 0 && (average || winner(window, channel) == pixel))
                sum += upstream[window * windows.channels + channel] / (average ? area(window) : 1);
        }
        return sum;
    }

    TFSCOPE_KERNEL T area(int64_t window) const {
        int64_t inside = 0;
        for (int64_t tap = 0; tap < windows.taps(); ++tap)
            inside += windows.pixelOf(window, tap) >= 0;
        return T(inside);
    }

    /// The first pixel with the window's largest value.
    TFSCOPE_KERNEL int64_t winner(int64_t window, int64_t channel) const {
        int64_t best = -1;
        for (int64_t tap = 0; tap < windows.taps(); ++tap) {
            const int64_t pixel = windows.pixelOf(window, tap);
            if (pixel >= 0 &&
                (best < 0 || images[pixel * windows.channels + channel] > images[best * windows.channels + channel]))
                best = pixel;
        }
        return best;
    }
};

} // namespace tfscope::cuda
