#pragma once

// What is alive when one call of a trace takes most memory.

#include "analysis/memory/live_tensors.h"

#include <array>

namespace tfscope::analysis {

enum class MemoryRole { Variable, OptimizerState, Activation, Temporary };
inline constexpr std::array allMemoryRoles{MemoryRole::Variable, MemoryRole::OptimizerState, MemoryRole::Activation,
                                           MemoryRole::Temporary};

/// "optimizer_state", as in the JSON report.
std::string_view nameOf(MemoryRole role);
/// "Optimiser state".
std::string_view titleOf(MemoryRole role);

struct LiveTensor {
    MemoryRole role = MemoryRole::Temporary;
    int64_t bytes = 0;
    std::string name; ///< A variable's, or else its node's.
    std::string node; ///< In the traced graph. Empty if it is not known.
    std::string shape;
    std::string layer;
    session::Id site = 0;
};

struct StepPeak {
    session::Id trace = 0;
    MemorySource source = MemorySource::Computed;
    std::string allocator;
    int64_t bytes = 0;
    double at = 0;                                 ///< From 0 to 1, as in `Lifetime`.
    std::vector<LiveTensor> tensors;               ///< At the peak, the largest first.
    std::vector<std::pair<double, int64_t>> curve; ///< All that is alive from each moment on.

    int64_t bytesOf(MemoryRole role) const;
    /// "measured by the allocator mklcpu", "computed from shapes and lifetimes".
    std::string sourceText() const;
};

/// Nothing if no call of the trace had its ops timed, or no size is known.
std::optional<StepPeak> peakOfStep(const session::Session& session, const session::Run& run, session::Id trace);
/// Of the few traces in which the run spent most, the one with the highest peak.
std::optional<StepPeak> highestStepPeak(const session::Session& session, const session::Run& run);

} // namespace tfscope::analysis
