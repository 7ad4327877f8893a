#pragma once

#include "analysis/retrace_groups.h"

namespace tfscope::analysis {

/// What to change so that the group's retraces do not happen. It is possible at the group's line.
std::string retracingCure(const session::Session& session, const Diagnosis& diagnosis, const RetraceGroup& group);

} // namespace tfscope::analysis
