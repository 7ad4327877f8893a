#pragma once

#include "analysis/steps/input.h"
#include "analysis/steps/layers.h"
#include "analysis/steps/step_times.h"

namespace tfscope::analysis {

/// Where a step's time goes, in the user's terms.
struct StepStudy {
    std::vector<FunctionSteps> functions;
    std::vector<ModelStep> models;
    std::vector<InputLoop> loops;
    std::optional<facts::Peak> peak;

    StepStudy() = default;
    StepStudy(const session::Session& session, const session::Run& run, const Breakdown& breakdown)
        : functions(studySteps(session, run, breakdown)), models(profileLayers(session, run)),
          loops(findInputLoops(session, run, breakdown)) {
        for (const facts::Peak& fact : session::factsOf<facts::Peak>(session, run.id)) {
            if (fact.flops > 0 && fact.bytesPerSecond > 0)
                peak = fact;
        }
    }
};

} // namespace tfscope::analysis
