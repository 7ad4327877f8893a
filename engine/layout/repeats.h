#pragma once

#include <cstdint>
#include <vector>

namespace tfscope::layout {

struct Repeat {
    int start = 0;
    int period = 0;
    int passes = 0;
};

/// The stretches of a sequence that consist of one pattern at least `minPasses` times. They do not overlap.
std::vector<Repeat> findRepeats(const std::vector<uint64_t>& sequence, int minPasses);

inline uint64_t mixHash(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 29) + 1;
}

} // namespace tfscope::layout
