#include "analysis/memory/usage.h"

#include <algorithm>

namespace tfscope::analysis {

MemoryUse::MemoryUse(const session::Session& session, const session::Run& run)
    : samples(session::factsOf<facts::Memory>(session, run.id)),
      searches(session::factsOf<facts::MemoryHolders>(session, run.id)) {
    if (!samples.empty())
        process = std::ranges::max(samples, {}, &facts::Memory::peak).process;
    std::erase_if(samples, [&](const facts::Memory& sample) { return sample.process != process; });
    std::erase_if(searches, [&](const facts::MemoryHolders& search) { return search.process != process; });
    std::ranges::stable_sort(samples, {}, &facts::Memory::timeNs);
    for (const facts::Memory& sample : samples) {
        peakBytes = std::max(peakBytes, sample.peak);
        ownBytes = std::max(ownBytes, sample.own);
        endNs = sample.timeNs;
    }
}

std::vector<facts::MemoryHolder> MemoryUse::holders() const {
    std::map<std::string, facts::MemoryHolder> byName;
    for (const facts::MemoryHolders& search : searches) {
        for (const facts::MemoryHolder& holder : search.holders) {
            if (facts::MemoryHolder& largest = byName[holder.name]; holder.bytes >= largest.bytes)
                largest = holder;
        }
    }
    std::vector<facts::MemoryHolder> found;
    found.reserve(byName.size());
    for (auto& [name, holder] : byName)
        found.push_back(std::move(holder));
    std::ranges::stable_sort(found, std::greater(), &facts::MemoryHolder::bytes);
    return found;
}

const facts::Memory& MemoryUse::at(int64_t timeNs) const {
    const auto later = std::ranges::upper_bound(samples, timeNs, {}, &facts::Memory::timeNs);
    return later == samples.begin() ? samples.front() : *std::prev(later);
}

int64_t usedBytes(const facts::Memory& sample) {
    int64_t bytes = sample.resident;
    for (const facts::AllocatorUse& allocator : sample.allocators)
        bytes += allocator.device.starts_with("CPU") ? 0 : allocator.bytes;
    return bytes;
}

int64_t peakMemoryOf(const session::Session& session, session::Id run) {
    return MemoryUse(session, *session.run(run)).peakBytes;
}

} // namespace tfscope::analysis
