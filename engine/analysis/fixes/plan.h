#pragma once

// A prediction together with what its edit needs.

#include "analysis/fixes/signature.h"
#include "analysis/fixes/what_if.h"

namespace tfscope::analysis {

struct Plan {
    Prediction prediction;
    Conversions conversions;
    /// Set when the remedy would save traces, but break the script. The prediction then has it as its obstacle.
    std::optional<Hazard> hazard;
};

Plan planRemedy(Evidence& evidence, Remedy remedy);

} // namespace tfscope::analysis
