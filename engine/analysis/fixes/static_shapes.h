#pragma once

// Code that reads a size while it is traced gets `None` once that size is left open.

#include "analysis/fixes/evidence.h"

namespace tfscope::analysis {

/// The shape of each tensor argument that has something left open, by its path. -1 stands for an open size.
using OpenShapes = std::map<std::string, std::optional<std::vector<int64_t>>>;

/// Where the function needs a size that would be open. With `anywhere`, sizes are open inside the graph too, whatever
/// the arguments are.
std::optional<Hazard> needOfStaticShapes(Evidence& evidence, const OpenShapes& open, bool anywhere);

} // namespace tfscope::analysis
