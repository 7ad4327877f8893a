#pragma once

#include "layout/graph.h"

namespace tfscope::report {

/// Every node and edge, in Graphviz's language, with a cluster for each called body.
std::string graphDot(const layout::Graph& graph, bool dark = false);

} // namespace tfscope::report
