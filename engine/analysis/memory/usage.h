#pragma once

// Memory over a run. No figure here holds tfscope's own. docs/memory.md explains the method.

#include "session/facts.h"

namespace tfscope::analysis {

/// Of the process with the highest peak.
struct MemoryUse {
    MemoryUse() = default;
    MemoryUse(const session::Session& session, const session::Run& run);

    session::Id process = 1;
    std::vector<facts::Memory> samples;
    std::vector<facts::MemoryHolders> searches;
    int64_t peakBytes = 0;
    int64_t ownBytes = 0;
    int64_t endNs = 0; ///< Of the script, before the interpreter's exit.

    /// Each holder at its largest, the largest first.
    std::vector<facts::MemoryHolder> holders() const;
    /// The last sample at or before the time, or else the first. There must be one.
    const facts::Memory& at(int64_t timeNs) const;
};

/// Resident memory, and what is on devices other than the CPU.
int64_t usedBytes(const facts::Memory& sample);
/// 0 for a run that recorded no memory.
int64_t peakMemoryOf(const session::Session& session, session::Id run);

} // namespace tfscope::analysis
