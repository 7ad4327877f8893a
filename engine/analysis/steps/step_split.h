#pragma once

#include "analysis/steps/step_times.h"

namespace tfscope::analysis {

/// Splits the time from one warm call of a function to the next by what its thread did meanwhile.
class StepSplitter {
public:
    StepSplitter(const session::Session& session, const session::Run& run, const Breakdown& breakdown);

    /// Means, the longest first.
    std::vector<StepShare> split(session::Id function) const;

private:
    /// A call from Python, a wait for input or a callback. None is inside another.
    struct Span {
        int64_t startNs = 0;
        int64_t endNs = 0;
        session::Id site = 0;
        std::optional<protocol::PhaseKind> phase;
        // Of a call.
        session::Id function = 0;
        int64_t executeNs = 0;
        int64_t waitNs = 0;
        bool warmUp = false;
        bool opsTimed = false;
        double collectiveNs = 0;
    };
    struct Sums;

    void addStep(std::span<const Span> spans, int64_t fromNs, Sums& sums) const;
    void addSampledWaits(session::Id function, Sums& sums) const;

    const session::Run& m_run;
    const Breakdown& m_breakdown;
    std::map<session::Id, std::vector<Span>> m_tracks;
};

} // namespace tfscope::analysis
