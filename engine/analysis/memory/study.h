#pragma once

#include "analysis/memory/growth.h"
#include "analysis/memory/step_peak.h"

namespace tfscope::analysis {

/// All that the window and the reports say of memory.
struct MemoryStudy {
    MemoryUse use;
    std::optional<Growth> growth;
    std::optional<StepPeak> step;
    std::vector<facts::Epoch> epochs;

    MemoryStudy() = default;
    MemoryStudy(const session::Session& session, const session::Run& run)
        : use(session, run), growth(findGrowth(session, run, use)), step(highestStepPeak(session, run)),
          epochs(session::factsOf<facts::Epoch>(session, run.id)) {}
};

} // namespace tfscope::analysis
