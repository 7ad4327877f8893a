#pragma once

#include <string>

namespace tfscope::cli {

/// To stderr: how the session's first run ended, its notices, its totals and its gravest findings.
void printSummary(const std::string& path);

} // namespace tfscope::cli
