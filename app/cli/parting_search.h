#pragma once

#include "recorder/recorder.h"
#include "session/session.h"

namespace tfscope::cli {

/// If a function's results differ between a session's graph run and its eager run, runs the script again in both
/// ways up to the first call that differs. Returns the `parting` fact that says where in that call, for the eager run.
std::optional<session::Observation> searchForParting(const std::string& sessionPath, recorder::RunOptions graph,
                                                     recorder::RunOptions eager);

} // namespace tfscope::cli
