#include "runtime/ops/distributions.h"

#include "runtime/cpu/loops.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

namespace tfscope::runtime::ops {
namespace {

template <class T>
constexpr int64_t kSamplesPerBlock = sizeof(T) == 8 ? 2 : 4;

/// A number in [0, 1): random bits under the exponent of 1, less 1.
template <class T>
T nextUnit(Philox& stream) {
    const uint32_t word = stream.nextWord();
    if constexpr (std::is_same_v<T, double>)
        return std::bit_cast<double>(uint64_t{0x3ff00000 | (word & 0xfffff)} << 32 | stream.nextWord()) - 1;
    else if constexpr (std::is_same_v<T, float>)
        return std::bit_cast<float>(0x3f800000 | (word & 0x7fffff)) - 1;
    else if constexpr (std::is_same_v<T, Half>)
        return Half(static_cast<float>(word & 0x3ff) / 0x400);
    else
        return BFloat16(static_cast<float>(word & 0x7f) / 0x80);
}

/// Calls fill(elements, count, stream) on ranges of the tensor, each with the stream at its first block.
template <class T, class Fill>
void fillInParallel(Tensor& out, const Philox& stream, uint64_t blockStep, const Fill& fill) {
    constexpr int64_t group = kSamplesPerBlock<T>;
    cpu::parallelFor((out.size() + group - 1) / group, 128, [&](int64_t begin, int64_t end) {
        fill(out.data<T>() + begin * group, std::min(end * group, out.size()) - begin * group,
             stream.after(begin * blockStep));
    });
}

constexpr double kSmallestUnit = 1e-7;

/// The Box-Muller transform.
template <class T>
std::array<T, 2> nextNormalPair(Philox& stream) {
    const T radius = std::sqrt(-2 * std::log(std::max(nextUnit<T>(stream), T{kSmallestUnit})));
    const auto angle = static_cast<T>(2 * std::numbers::pi * nextUnit<T>(stream));
    return {std::sin(angle) * radius, std::cos(angle) * radius};
}

void fillNormalRun(double* out, int64_t count, Philox stream) {
    for (int64_t i = 0; i < count; i += 2)
        std::copy_n(nextNormalPair<double>(stream).begin(), std::min<int64_t>(2, count - i), out + i);
}

/// The same transform, a block of pairs at a time through the vector loops.
void fillNormalRun(float* out, int64_t count, Philox stream) {
    constexpr int64_t capacity = 256;
    float radii[capacity];
    float sines[capacity];
    float cosines[capacity];
    for (int64_t done = 0; done < count; done += 2 * capacity) {
        const int64_t pairs = std::min(capacity, (count - done + 1) / 2);
        const auto map = [&](cpu::Unary op, float* to, const float* from) {
            cpu::loops().f32.unary[static_cast<int>(op)](to, from, nullptr, pairs, Repeated::Neither);
        };
        for (int64_t i = 0; i < pairs; ++i) {
            radii[i] = std::max(nextUnit<float>(stream), float{kSmallestUnit});
            cosines[i] = static_cast<float>(2 * std::numbers::pi * nextUnit<float>(stream));
        }
        map(cpu::Unary::Sin, sines, cosines);
        map(cpu::Unary::Cos, cosines, cosines);
        map(cpu::Unary::Log, radii, radii);
        std::for_each_n(radii, pairs, [](float& logarithm) { logarithm *= -2; });
        map(cpu::Unary::Sqrt, radii, radii);
        for (int64_t i = 0; i < std::min(2 * pairs, count - done); ++i)
            out[done + i] = radii[i / 2] * (i % 2 == 0 ? sines : cosines)[i / 2];
    }
}

/// Half-precision normals are float ones, rounded.
template <class Fill>
void fillWideFloats(Tensor& out, const Fill& fill) {
    Tensor wide = wideTypeOf(out.dtype()) == out.dtype() ? out : Tensor(DType::Float32, out.shape());
    visitFloat(wide.dtype(), [&]<class T>(T) { fill(wide, T{}); });
    out = converted(wide, out.dtype());
}

} // namespace

void fillUniform(Tensor& out, Philox stream) {
    visitAmong<float, double, Half, BFloat16>(out.dtype(), [&]<class T>(T) {
        fillInParallel<T>(out, stream, 1, [](T* elements, int64_t count, Philox part) {
            std::generate_n(elements, count, [&] { return nextUnit<T>(part); });
        });
    });
}

void fillNormal(Tensor& out, Philox stream) {
    fillWideFloats(out, [&]<class T>(Tensor& wide, T) {
        fillInParallel<T>(wide, stream, 1,
                          [](T* elements, int64_t count, Philox part) { fillNormalRun(elements, count, part); });
    });
}

void fillTruncatedNormal(Tensor& out, Philox stream) {
    fillWideFloats(out, [&]<class T>(Tensor& wide, T) {
        // Rejection uses an unknown number of words, so each group of outputs has a stretch of the stream to itself.
        constexpr int64_t group = kSamplesPerBlock<T>;
        constexpr uint64_t stretch = group * kBlocksPerSample / 4;
        fillInParallel<T>(wide, stream, stretch, [](T* elements, int64_t count, Philox part) {
            for (int64_t first = 0; first < count; first += group) {
                Philox own = part.after(first / group * stretch);
                const int64_t last = std::min(count, first + group);
                for (int64_t i = first; i < last;) {
                    for (const T candidate : nextNormalPair<T>(own)) {
                        if (i < last && std::abs(candidate) < 2)
                            elements[i++] = candidate;
                    }
                }
            }
        });
    });
}

void fillBits(Tensor& out, Philox stream) {
    constexpr auto blockSize = static_cast<int64_t>(sizeof(Philox::Block));
    const auto bytes = static_cast<int64_t>(out.byteSize());
    for (int64_t done = 0; done < bytes; done += blockSize)
        std::memcpy(out.data<std::byte>() + done, stream.nextBlock().data(), std::min(blockSize, bytes - done));
}

void fillIntegers(Tensor& out, Philox stream, const Tensor& low, const Tensor& high) {
    fillBits(out, stream);
    visitAmong<int32_t, int64_t, uint32_t, uint64_t>(out.dtype(), [&]<class T>(T) {
        const T first = *low.data<T>();
        const T limit = *high.data<T>();
        if (out.size() > 0 && first >= limit)
            fail("minval must be less than maxval, but they are {} and {}", first, limit);
        std::for_each_n(out.data<T>(), out.size(), [&](T& value) {
            value = static_cast<T>(wrapping(first) + wrapping(value) % (wrapping(limit) - wrapping(first)));
        });
    });
}

Tensor shuffledRows(const Tensor& tensor, Philox stream) {
    if (tensor.size() <= 1)
        return tensor;
    Dims order(tensor.dim(0));
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 0; i + 1 < order.size(); ++i)
        std::swap(order[i], order[i + stream.nextWord() % (order.size() - i)]);
    return gatherAlong(tensor, 0, order);
}

Tensor sampleClasses(const Tensor& logits, int64_t count, Philox stream) {
    const int64_t classes = logits.dim(1);
    if (classes == 0)
        fail("there are no classes to choose from");
    Tensor result(DType::Int64, {logits.dim(0), count});
    Tensor cumulative = writable(converted(logits, DType::Float64));
    for (int64_t row = 0; row < logits.dim(0); ++row) {
        double* weights = cumulative.data<double>() + row * classes;
        double peak = std::numeric_limits<double>::lowest();
        for (int64_t i = 0; i < classes; ++i)
            peak = std::isfinite(weights[i]) ? std::max(peak, weights[i]) : peak;
        double total = 0;
        for (int64_t i = 0; i < classes; ++i)
            weights[i] = total += std::isfinite(weights[i]) ? std::exp(weights[i] - peak) : 0;
        std::generate_n(result.data<int64_t>() + row * count, count, [&] {
            return std::upper_bound(weights, weights + classes, nextUnit<double>(stream) * total) - weights;
        });
    }
    return result;
}

} // namespace tfscope::runtime::ops
