#pragma once

#include "analysis/fixes/relocation.h"
#include "analysis/fixes/trial.h"

namespace tfscope::cli {

struct Trial {
    analysis::SessionDiff diff; ///< Nothing counts as resolved in it if the verdict finds a fault.
    analysis::TrialVerdict verdict;
};

/// Runs a copy of the script with the fix in it, as the recorded run was run and up to the same call, records it at
/// `sessionPath`, and judges it. Before it blames the fix for other output or more time, it runs the script again
/// without it. The script's source files are not touched.
Trial tryFix(const session::Session& before, const analysis::Relocation& relocation, const analysis::Fix& fix,
             const std::string& sessionPath, bool controlled);

} // namespace tfscope::cli
