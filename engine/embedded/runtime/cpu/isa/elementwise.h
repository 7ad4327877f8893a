#pragma once

#include "runtime/cpu/element_loop.h"
#include "runtime/cpu/isa/packets.h"

#include <algorithm>
#include <limits>

namespace tfscope::cpu::isa {

/// Applies op to fewer elements than a packet holds, so that they get the same approximation as all others.
template <typename T, typename Op>
EIGEN_ALWAYS_INLINE void mapPartialPacket(const T* x, T* out, int64_t n, const Op& op) {
    T buffer[lanes<T>];
    simd::pstoreu(buffer, splat(x[0]));
    for (int lane = 1; lane < lanes<T>; ++lane) {
        if (lane < n)
            buffer[lane] = x[lane];
    }
    simd::pstoreu(buffer, op(load(buffer)));
    for (int lane = 0; lane < lanes<T>; ++lane) {
        if (lane < n)
            out[lane] = buffer[lane];
    }
}

/// An exact op gives the same result on a scalar as on a packet.
template <typename T, bool exact, typename Op>
[[gnu::flatten]] void unaryLoop(void* output, const void* input, const void* /*unused*/, int64_t n,
                                Repeated /*unused*/) {
    const T* x = static_cast<const T*>(input);
    T* out = static_cast<T*>(output);
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + lanes<T> <= n; i += lanes<T>)
        simd::pstoreu(out + i, Op{}(load(x + i)));
    if constexpr (exact) {
        for (; i < n; ++i)
            out[i] = Op{}(x[i]);
    } else if (i < n) {
        mapPartialPacket(x + i, out + i, n - i, Op{});
    }
}

template <typename T, typename Op>
[[gnu::flatten]] void binaryLoop(void* output, const void* left, const void* right, int64_t n, Repeated which) {
    const int64_t aStep = which != Repeated::First;
    const int64_t bStep = which != Repeated::Second;
    const T* a = static_cast<const T*>(left);
    const T* b = static_cast<const T*>(right);
    T* out = static_cast<T*>(output);
    const int64_t whole = n - n % lanes<T>;
    int64_t i = 0;
    if (aStep != 0 && bStep != 0) {
#pragma GCC unroll 2
        for (; i < whole; i += lanes<T>)
            simd::pstoreu(out + i, Op{}(load(a + i), load(b + i)));
    } else if (aStep != 0 && whole > 0) {
        const Packet<T> repeated = splat(*b);
#pragma GCC unroll 2
        for (; i < whole; i += lanes<T>)
            simd::pstoreu(out + i, Op{}(load(a + i), repeated));
    } else if (whole > 0) {
        const Packet<T> repeated = splat(*a);
#pragma GCC unroll 2
        for (; i < whole; i += lanes<T>)
            simd::pstoreu(out + i, Op{}(repeated, load(b + i)));
    }
    for (; i < n; ++i)
        out[i] = simd::pfirst(Op{}(splat(a[i * aStep]), splat(b[i * bStep])));
}

/// Eigen's exp never reaches 0, which masks of -inf rely on. Like TensorFlow, this flushes subnormal results.
template <typename P>
EIGEN_ALWAYS_INLINE P expToZero(const P& x) {
    constexpr bool single = sizeof(typename simd::unpacket_traits<P>::type) == sizeof(float);
    const P lowest = constantLike(x, single ? -87.3365 : -708.396);
    return simd::pandnot(simd::pexp(simd::pmax(x, lowest)), simd::pcmp_lt(x, lowest));
}

/// Folds with four accumulators, which hides the latency of op.
template <typename T, typename Op>
EIGEN_ALWAYS_INLINE T fold(const T* x, int64_t n, T identity, const Op& op) {
    int64_t i = 0;
    T result = identity;
    if (n >= lanes<T>) {
        Packet<T> partial[4] = {splat(identity), splat(identity), splat(identity), splat(identity)};
        for (; i + 4 * lanes<T> <= n; i += 4 * lanes<T>) {
#pragma GCC unroll 4
            for (int part = 0; part < 4; ++part)
                partial[part] = op(partial[part], load(x + i + part * lanes<T>));
        }
        for (; i + lanes<T> <= n; i += lanes<T>)
            partial[0] = op(partial[0], load(x + i));
        T values[lanes<T>];
        simd::pstoreu(values, op(op(partial[0], partial[1]), op(partial[2], partial[3])));
#pragma GCC unroll 4
        for (int width = lanes<T> / 2; width > 0; width /= 2) {
#pragma GCC unroll 8
            for (int lane = 0; lane < width; ++lane)
                values[lane] = op(values[lane], values[lane + width]);
        }
        result = values[0];
    }
    for (; i < n; ++i)
        result = op(result, x[i]);
    return result;
}

/// Halving long runs keeps the rounding error logarithmic in n.
template <typename T>
T sumLoop(const T* x, int64_t n) {
    if (n > 4096)
        return sumLoop(x, n / 128 * 64) + sumLoop(x + n / 128 * 64, n - n / 128 * 64);
    return fold(x, n, T{0}, [](auto a, auto b) { return simd::padd(a, b); });
}

template <typename T>
[[gnu::flatten]] T maxLoop(const T* x, int64_t n) {
    return fold(x, n, -std::numeric_limits<T>::infinity(),
                [](auto a, auto b) { return simd::pmax<Eigen::PropagateNaN>(a, b); });
}

template <typename T>
[[gnu::flatten]] T minLoop(const T* x, int64_t n) {
    return fold(x, n, std::numeric_limits<T>::infinity(),
                [](auto a, auto b) { return simd::pmin<Eigen::PropagateNaN>(a, b); });
}

template <typename T>
[[gnu::flatten]] T expShiftedLoop(const T* x, T shift, T* out, int64_t n) {
    const auto op = [shift](const Packet<T>& value) { return expToZero(simd::psub(value, splat(shift))); };
    int64_t i = 0;
    for (; i + lanes<T> <= n; i += lanes<T>)
        simd::pstoreu(out + i, op(load(x + i)));
    if (i < n)
        mapPartialPacket(x + i, out + i, n - i, op);
    return sumLoop(out, n);
}

template <typename T>
void routeToMatchesLoop(const T* x, const T* best, T* pending, T* out, int64_t n) {
    int64_t i = 0;
    for (; i + lanes<T> <= n; i += lanes<T>) {
        const Packet<T> matches = simd::pcmp_eq(load(x + i), load(best + i));
        const Packet<T> waiting = load(pending + i);
        simd::pstoreu(out + i, simd::padd(load(out + i), simd::pand(waiting, matches)));
        simd::pstoreu(pending + i, simd::pandnot(waiting, matches));
    }
    for (; i < n; ++i) {
        if (x[i] == best[i]) {
            out[i] += pending[i];
            pending[i] = 0;
        }
    }
}

template <typename T>
[[gnu::flatten]] void transposeLoop(const T* x, int64_t xRowStep, T* out, int64_t outRowStep, int64_t rows,
                                    int64_t columns) {
    constexpr int side = lanes<T>;
    const auto copyElements = [&](int64_t rowBegin, int64_t rowEnd, int64_t columnBegin) {
        for (int64_t row = rowBegin; row < rowEnd; ++row) {
            for (int64_t column = columnBegin; column < columns; ++column)
                std::memcpy(out + column * outRowStep + row, x + row * xRowStep + column, sizeof(T));
        }
    };
    int64_t row = 0;
    for (; row + side <= rows; row += side) {
        int64_t column = 0;
        for (; column + side <= columns; column += side) {
            simd::PacketBlock<Packet<T>, side> block;
#pragma GCC unroll 16
            for (int i = 0; i < side; ++i)
                block.packet[i] = load(x + (row + i) * xRowStep + column);
            simd::ptranspose(block);
#pragma GCC unroll 16
            for (int i = 0; i < side; ++i)
                simd::pstoreu(out + (column + i) * outRowStep + row, block.packet[i]);
        }
        copyElements(row, row + side, column);
    }
    copyElements(row, rows, 0);
}

} // namespace tfscope::cpu::isa
