#pragma once

#include "layout/timing.h"

namespace tfscope::report {

/// A graph as compiled, an instruction a line, each with its buffer, its traced node and its source line. It is for
/// reading, and has too few of the instructions' settings for XLA to parse it. `times` may be null.
std::string hloListing(const layout::Graph& graph, const session::Run& run, const layout::NodeTimes* times);

} // namespace tfscope::report
