#pragma once

#include "analysis/steps/input.h"

namespace tfscope::analysis {

/// What would shorten a loop's wait. It fits the loader, and leaves out what the pipeline already does.
std::string inputCure(const InputLoop& loop);

} // namespace tfscope::analysis
