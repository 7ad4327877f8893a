#pragma once

#include "analysis/session_diff.h"

namespace tfscope::report {

/// The heading row, then a row for each function, with cells such as "24 → 1".
std::vector<std::vector<std::string>> diffTable(const analysis::SessionDiff& diff);

std::string diffText(const analysis::SessionDiff& diff);
std::string diffJsonText(const analysis::SessionDiff& diff);

} // namespace tfscope::report
