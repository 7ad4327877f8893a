#pragma once

#include "common.h"

namespace tfscope::cuda {

/// Uniform numbers in [0, 1) or standard normal ones, from Philox 4x32-10. A thread turns one block of 128 bits into
/// four floats or two doubles, so the stream is the one that the CPU gives.
template <class T>
struct Random {
    static constexpr int perBlock = 16 / sizeof(T);

    uint32_t key[2] = {};
    uint64_t counterLow = 0;
    uint64_t counterHigh = 0;
    bool normal = false;
    int64_t count = 0;
    T* out = nullptr;

    TFSCOPE_ANYWHERE int64_t work() const { return (count + perBlock - 1) / perBlock; }

    TFSCOPE_KERNEL void operator()(int64_t block) const {
        uint32_t bits[4];
        bitsOf(block, bits);
        T values[perBlock];
        for (int i = 0; i < perBlock; ++i)
            values[i] = unitFrom(bits + i * (4 / perBlock));
        for (int i = 0; normal && i < perBlock; i += 2) {
            // Box and Muller's method, kept away from the logarithm of zero.
            const T radius = std::sqrt(-2 * std::log(largerOf(values[i], T(1e-7))));
            const T angle = T(2 * 3.14159265358979323846) * values[i + 1];
            values[i] = radius * std::sin(angle);
            values[i + 1] = radius * std::cos(angle);
        }
        for (int i = 0; i < perBlock && block * perBlock + i < count; ++i)
            out[block * perBlock + i] = values[i];
    }

    TFSCOPE_KERNEL void bitsOf(uint64_t block, uint32_t* bits) const {
        const uint64_t low = counterLow + block;
        const uint64_t high = counterHigh + (low < block);
        bits[0] = uint32_t(low);
        bits[1] = uint32_t(low >> 32);
        bits[2] = uint32_t(high);
        bits[3] = uint32_t(high >> 32);
        for (uint32_t round = 0; round < 10; ++round) {
            const uint64_t first = uint64_t{0xD2511F53} * bits[0];
            const uint64_t second = uint64_t{0xCD9E8D57} * bits[2];
            bits[0] = uint32_t(second >> 32) ^ bits[1] ^ (key[0] + round * 0x9E3779B9);
            bits[1] = uint32_t(second);
            bits[2] = uint32_t(first >> 32) ^ bits[3] ^ (key[1] + round * 0xBB67AE85);
            bits[3] = uint32_t(first);
        }
    }

    /// The low bits become the mantissa.
    TFSCOPE_KERNEL static T unitFrom(const uint32_t* bits) {
        if constexpr (perBlock == 4)
            return T(bits[0] & 0x7FFFFF) * T(0x1p-23);
        else
            return T(uint64_t(bits[0] & 0xFFFFF) << 32 | bits[1]) * T(0x1p-52);
    }
};

} // namespace tfscope::cuda
