#pragma once

#include "analysis/timing/comparison.h"
#include "session/facts.h"

namespace tfscope::analysis {

/// A function in one of the runs.
struct FunctionInRun {
    const session::Run& run;
    session::Id function = 0;
    Mode mode = Mode::Graph;
};

/// Compares the digests of what the function's first calls and its last returned in the two runs, and what the runs
/// printed. It fills in the `results` fields. `traced` is not the eager run.
void checkResults(const session::Session& session, const FunctionInRun& traced, const FunctionInRun& other,
                  Contest& contest);

/// The first name to which a statement gave another value, in two runs that each reported the values of one call.
std::optional<facts::Parting> findParting(const session::Session& session, session::Id graphRun, session::Id eagerRun);

} // namespace tfscope::analysis
