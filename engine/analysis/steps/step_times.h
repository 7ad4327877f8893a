#pragma once

// The calls of a function over the run, and what one of them is made of. docs/steps.md explains the method.

#include "analysis/timing/breakdown.h"
#include "analysis/timing/call_times.h"

namespace tfscope::analysis {

struct StepShare {
    std::string name;  ///< In the JSON report.
    std::string title; ///< For people.
    Activity activity = Activity::Python;
    double ns = 0;
    bool sampled = false;
    session::Id site = 0;
};

struct FunctionSteps {
    session::Id function = 0;
    int64_t calls = 0;
    double totalNs = 0;
    double firstNs = 0;
    Distribution steady; ///< Of the warm calls.
    double p99Ns = 0;
    bool withOpTiming = false; ///< Too few warm calls ran without it.

    std::vector<CallTime> slowest; ///< Among the warm ones.
    /// For a plot: the median and the slowest call of each of a few hundred stretches.
    std::vector<std::pair<CallTime, CallTime>> stretches;
    /// The mean time from the end of one warm call to the end of the next. Empty if none followed another.
    std::vector<StepShare> split;
    std::vector<StepShare> firstSplit; ///< It adds up to `firstNs`.

    double periodNs() const;
};

/// For each function that Python called. Those with most time in warm calls first.
std::vector<FunctionSteps> studySteps(const session::Session& session, const session::Run& run,
                                      const Breakdown& breakdown);

} // namespace tfscope::analysis
