#pragma once

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

/// Fewer samples than this in either mode give no verdict.
inline constexpr int64_t minimumSamples = 4;

/// Works out the statistics, the break-even and the verdict from the samples and warm-up calls of each mode.
/// A run that `wasCutShort` would have gone on calling, so its verdict does not rest on the number of calls seen.
void reachVerdict(FunctionComparison& comparison, bool wasCutShort);

/// "3.1×".
std::string formatRatio(double ratio);

/// For a contest with `negligibleNs`.
std::string negligibleSentence(const FunctionComparison& comparison, const Contest& contest);

} // namespace tfscope::analysis
