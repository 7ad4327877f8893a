#pragma once

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

/// Sets XLA against the better of the other modes, whose own verdict must have been reached, and rewrites the
/// function's verdict to cover them all.
void reachXlaVerdict(FunctionComparison& comparison, XlaContest& xla, bool wasCutShort);

/// The advice for a function whose script has XLA on, and compiles it again and again in this mode.
std::string recompilingSentence(const FunctionComparison& comparison, Mode mode);

} // namespace tfscope::analysis
