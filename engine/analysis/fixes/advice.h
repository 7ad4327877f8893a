#pragma once

// A finding's advice, worded from the edit that `tfscope fix` writes for it, or from the reason that it writes none.

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// For retraces by a Python value or by a shape. `usual` stands where there is neither an edit nor a reason.
std::string retracingAdvice(const session::Session& session, const Diagnosis& diagnosis, Id function, Cause cause,
                            const std::string& argument, const std::string& usual);

/// The finding's own advice, after what has to change first if its edit is refused.
std::string withObstacle(const session::Session& session, const Diagnosis& diagnosis, const Finding& finding);

} // namespace tfscope::analysis
