#pragma once

#include <utility>
#include <vector>

namespace tfscope::layout {

using Arc = std::pair<int, int>;

/// Numbers the connected parts of a graph from 0, in the order of their first vertices.
std::vector<int> componentsOf(int count, const std::vector<Arc>& arcs);

/// A row for each vertex, such that arcs point downwards and are short, and no row of a component is crowded.
/// Where arcs form a cycle, the earlier vertex goes on top.
std::vector<int> rankVertices(const std::vector<int>& components, const std::vector<Arc>& arcs);

} // namespace tfscope::layout
