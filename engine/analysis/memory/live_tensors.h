#pragma once

// The tensors of one call, with their lifetimes, from the best source that the session has.

#include "analysis/profile/timed_calls.h"
#include "analysis/steps/model_graph.h"

namespace tfscope::analysis {

enum class MemorySource { Allocator, Xla, Computed };

struct Lifetime {
    int64_t bytes = 0;
    /// From 0 to 1: as shares of the call's time, or under XLA of its order of allocations.
    double born = 0;
    double died = 1;
    session::Id op = 0; ///< The name of the one that made it, if that is known.
    std::string shape;
};

struct Lifetimes {
    MemorySource source = MemorySource::Computed;
    std::string allocator;
    std::vector<Lifetime> tensors;
    int64_t resultBytes = 0; ///< Under XLA, what is set aside for results throughout.
};

/// No tensors if no call of the trace had its ops timed.
Lifetimes lifetimesIn(const session::Session& session, const session::Run& run, const TimedCalls& timed,
                      session::Id trace, const ModelGraph& graph);

} // namespace tfscope::analysis
