#pragma once

#include "analysis/timing/comparison.h"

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

} // namespace tfscope::analysis
