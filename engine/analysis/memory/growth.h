#pragma once

// Memory that keeps rising with the steps, and what rises with it.

#include "analysis/memory/usage.h"

namespace tfscope::analysis {

struct Growth {
    enum class Cause { Holder, Tape, Generators, Compilations, Models, Traces, Datasets, Unknown };

    Cause cause = Cause::Unknown;
    session::TimeRange range;
    int64_t bytes = 0;     ///< What a holder has reached, or else the rise within the range.
    int64_t gainBytes = 0; ///< Within the range.
    int64_t steps = 0;     ///< Within the range: the calls of `function`, or else the things that were made or kept.
    session::Id function = 0;
    session::Id site = 0; ///< That keeps or makes it. With no cause, the one during which memory rose most.
    facts::MemoryHolder holder;
    int64_t made = 0; ///< How many datasets, compilations, models or traces.

    std::optional<double> bytesPerStep() const {
        return steps > 0 ? std::optional(static_cast<double>(gainBytes) / static_cast<double>(steps)) : std::nullopt;
    }
};

/// Nothing if memory has levelled off, or rose by little.
std::optional<Growth> findGrowth(const session::Session& session, const session::Run& run, const MemoryUse& use);

} // namespace tfscope::analysis
