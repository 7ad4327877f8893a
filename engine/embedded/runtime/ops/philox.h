#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tfscope::runtime::ops {

/// The counter-based generator Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): block n of a stream is a function
/// of the key and of the counter plus n, so threads can start anywhere.
class Philox {
public:
    using Block = std::array<uint32_t, 4>;

    Philox(uint64_t key, uint64_t counterLow, uint64_t counterHigh)
        : m_key(key), m_low(counterLow), m_high(counterHigh) {}

    uint64_t key() const { return m_key; }
    uint64_t counterLow() const { return m_low; }
    uint64_t counterHigh() const { return m_high; }

    /// The stream from `blocks` blocks further on.
    Philox after(uint64_t blocks) const { return {m_key, m_low + blocks, m_high + (m_low + blocks < m_low)}; }

    Block nextBlock() {
        Block x{lowHalf(m_low), lowHalf(m_low >> 32), lowHalf(m_high), lowHalf(m_high >> 32)};
        uint32_t key0 = lowHalf(m_key);
        uint32_t key1 = lowHalf(m_key >> 32);
#pragma GCC unroll 10
        for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
            const uint64_t first = uint64_t{0xD2511F53} * x[0];
            const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
            x = {lowHalf(second >> 32) ^ x[1] ^ key0, lowHalf(second), lowHalf(first >> 32) ^ x[3] ^ key1,
                 lowHalf(first)};
        }
        m_high += ++m_low == 0;
        return x;
    }

    uint32_t nextWord() {
        if (m_used == m_block.size()) {
            m_block = nextBlock();
            m_used = 0;
        }
        return m_block[m_used++];
    }

private:
    static uint32_t lowHalf(uint64_t value) {
        return static_cast<uint32_t>(value);
    }

    uint64_t m_key;
    uint64_t m_low;
    uint64_t m_high;
    Block m_block{};
    size_t m_used = 4;
};

} // namespace tfscope::runtime::ops
