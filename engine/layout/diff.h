#pragma once

#include "layout/graph.h"

namespace tfscope::layout {

/// `after`, with the nodes and edges that only `before` has put back, and every difference marked.
///
/// TensorFlow numbers like names in order, so one new `add` renames all that follow. Nodes are therefore matched by
/// what they compute first, then by their neighbours, and by name last.
Graph diffGraphs(const Graph& before, Graph after);

/// "2 added, 1 removed, 5 changed", or "no differences".
std::string diffSummary(const Graph& diff);

} // namespace tfscope::layout
