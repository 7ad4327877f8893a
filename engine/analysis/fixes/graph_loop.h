#pragma once

// Whether a Python loop that was unrolled computes the same as a graph loop.

#include "analysis/fixes/evidence.h"

namespace tfscope::analysis {

/// The `for ... in range(...)` that a finding of an unrolled loop is about, if it is about one.
const Syntax& rangeLoopOf(Evidence& evidence, const Finding& finding);

/// Why that loop cannot go over `tf.range` as it stands.
std::optional<Hazard> obstacleToGraphLoop(Evidence& evidence, const Finding& finding, const Syntax& loop);

} // namespace tfscope::analysis
