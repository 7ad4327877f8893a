#pragma once

#include "common/workbench.h"

namespace tfscope::views {

/// Adds the Diff view, and the command that fills it from an earlier session and the open one.
void installFixes(Workbench& bench);

} // namespace tfscope::views
