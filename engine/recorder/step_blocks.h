#pragma once

// The allocator's events in a profile: those of a GPU's, and of the CPU's under oneDNN.

#include "formats/xspace.h"
#include "support/json_fields.h"

#include <span>

namespace tfscope::recorder {

/// The data of a `step_blocks` fact, for the blocks that were allocated between two times of the profile. Null if
/// there are none.
support::Json blocksBetween(std::span<const formats::ProfileLine* const> lines, int64_t startNs, int64_t endNs);

} // namespace tfscope::recorder
