#pragma once

// A script can depend on being traced again without its author knowing.

#include "analysis/fixes/evidence.h"

namespace tfscope::analysis {

/// What would go differently if one trace served the calls that had one each: Python's effects, seeded random numbers,
/// or a name that the function reads anew in each trace.
std::optional<Hazard> needOfRetracing(Evidence& evidence);

/// An op that draws from a seeded stream, which starts afresh in each copy of the op.
Hazard seededDrawAt(const Evidence& evidence, const TracedNode& node);

} // namespace tfscope::analysis
