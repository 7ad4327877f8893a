#pragma once

#include "analysis/diagnosis.h"

namespace tfscope::analysis {

/// Applies every rule, sets aside what the user has silenced, and ranks the rest.
void raiseFindings(const session::Session& session, Diagnosis& diagnosis);

} // namespace tfscope::analysis
