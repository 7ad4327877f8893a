#pragma once

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

/// Why XLA could not run the function in the run under XLA, if it could not. `other` is a run without XLA: an error
/// that ended that one too is the script's own.
std::optional<XlaRefusal> findXlaRefusal(const session::Session& session, const session::Run& xlaRun,
                                         session::Id function, const session::Run& other);

} // namespace tfscope::analysis
