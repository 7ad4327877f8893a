#pragma once

// The tf.data pipelines in a profile, from the event that each stage puts around the making of an element.

#include "formats/xspace.h"
#include "session/run.h"
#include "support/json_fields.h"

#include <span>

namespace tfscope::recorder {

/// The data of a `pipeline` fact for each. `site` stands for the lines that a profile does not know.
std::vector<support::Json> findPipelines(std::span<const formats::ProfileLine* const> hostLines, session::Id site);

} // namespace tfscope::recorder
