#include "layout/repeats.h"

#include <unordered_map>
#include <utility>

namespace tfscope::layout {

std::vector<Repeat> findRepeats(const std::vector<uint64_t>& sequence, int minPasses) {
    constexpr int maxCandidates = 64;
    constexpr uint64_t base = 0x100000001b3;
    const int size = static_cast<int>(sequence.size());
    if (size < minPasses)
        return {};

    std::vector<uint64_t> prefix(size + 1);
    std::vector<uint64_t> power(size + 1, 1);
    for (int i = 0; i < size; ++i) {
        prefix[i + 1] = prefix[i] * base + sequence[i];
        power[i + 1] = power[i] * base;
    }
    const auto hashOf = [&](int start, int length) { return prefix[start + length] - prefix[start] * power[length]; };

    std::vector<int> nextEqual(size, size);
    std::unordered_map<uint64_t, int> latest;
    for (int i = size - 1; i >= 0; --i) {
        const auto [entry, isNew] = latest.try_emplace(sequence[i], i);
        if (!isNew)
            nextEqual[i] = std::exchange(entry->second, i);
    }

    std::vector<Repeat> repeats;
    for (int start = 0; start < size;) {
        Repeat best;
        int tried = 0;
        for (int next = nextEqual[start]; next < size && tried < maxCandidates; next = nextEqual[next], ++tried) {
            const int period = next - start;
            if (period > (size - start) / minPasses)
                break;
            int passes = 1;
            while (start + (passes + 1) * period <= size &&
                   hashOf(start + passes * period, period) == hashOf(start, period))
                ++passes;
            if (passes >= minPasses && passes * period > best.passes * best.period)
                best = {start, period, passes};
        }
        // Hashes can collide, and callers rely on passes that really are equal.
        for (int i = best.period; i < best.period * best.passes; ++i)
            if (sequence[start + i] != sequence[start + i - best.period])
                best = {};
        if (best.passes)
            repeats.push_back(best);
        start += best.passes ? best.passes * best.period : 1;
    }
    return repeats;
}

} // namespace tfscope::layout
