#pragma once

// Which retraces a program could have done without. docs/findings.md has the rules.

#include "analysis/findings/rules.h"

namespace tfscope::analysis {

enum class Need {
    Needed,    ///< No change that keeps the program's purpose would save it.
    Doubtful,  ///< A few of its sort are ordinary, and many are a fault.
    Avoidable, ///< An earlier trace could have served.
};

struct TraceNeed {
    Need need = Need::Needed;
    /// The trace that made this one necessary, so that both are saved together: the first of its object, or the
    /// training step after the same `compile`.
    Id follows = 0;
};

/// For every trace of the listed functions that have at least `fewestTraces`.
std::map<Id, TraceNeed> judgeNeeds(const RuleInput& input, size_t fewestTraces);

} // namespace tfscope::analysis
