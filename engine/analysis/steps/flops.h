#pragma once

// The arithmetic of products and convolutions, at two operations for a multiply-add.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tfscope::proto {
class NodeDef;
}

namespace tfscope::analysis {

using Sizes = std::vector<int64_t>; ///< Of a tensor's axes; -1 for one that is open.

/// Whether `countFlops` counts ops of this type.
bool isProduct(std::string_view op);
/// Nothing if a size that matters is open. That of an output may be, where the inputs settle it.
std::optional<double> countFlops(const proto::NodeDef& node, const std::vector<Sizes>& inputs, const Sizes& output);
/// From the profiler's "(float[8,32];float[32,4])".
std::vector<Sizes> parseProfiledShapes(std::string_view text);
/// "(32, None)". Empty for one open axis, which may be an open rank.
std::string shapeText(const Sizes& sizes);
/// 0 if a size is open.
double elementsOf(const Sizes& sizes);

} // namespace tfscope::analysis
