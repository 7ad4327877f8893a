#pragma once

#include <string>

namespace tfscope::cli {

/// Fills in `{host}` and `{rank}`, so that each worker of a job records a file of its own. Throws UsageError.
std::string expandSessionPattern(std::string pattern);

} // namespace tfscope::cli
