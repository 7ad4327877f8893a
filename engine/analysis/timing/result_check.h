#pragma once

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

/// Compares the digests of what the function's first calls returned in the two runs, and fills in the `results` fields.
void checkResults(const session::Session& session, const session::Run& graphRun, const session::Run& eagerRun,
                  session::Id eagerFunction, FunctionComparison& comparison);

} // namespace tfscope::analysis
