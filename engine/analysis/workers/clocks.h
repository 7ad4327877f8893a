#pragma once

#include "session/session.h"

namespace tfscope::analysis {

struct ClockAlignment {
    int64_t offsetNs = 0; ///< When the other run began, in the time of the first.
    std::string method;   ///< With its error: "by 40 steps with a collective, to within 1.2 ms".
};

/// Of two sessions of one job.
ClockAlignment alignClocks(const session::Session& first, const session::Session& other);

} // namespace tfscope::analysis
