#pragma once

#include "analysis/fixes/fix.h"

namespace tfscope::cli {

/// Runs a copy of the script with the fix in it, as the diagnosed run was run and up to the same call, and records it
/// at `sessionPath`. The script's source files are not touched.
void recordTrial(const analysis::Diagnosis& diagnosis, const analysis::Fix& fix, const std::string& sessionPath,
                 bool controlled);

} // namespace tfscope::cli
