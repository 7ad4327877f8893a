#pragma once

// Sorts a run's calls into those that count for statistics, warm-up, and those whose ops were timed.

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

struct CallTime {
    session::Id id = 0;
    int64_t number = 0; ///< Among its function's calls, from 1.
    double ns = 0;
    bool warmUp = false;
    bool opsTimed = false;
};

struct FunctionTimes {
    ModeTimes times; ///< Its statistics are not worked out yet.
    double dispatchNs = 0;
    bool everyCallTraced = false; ///< The samples then include tracing, as there were no others.
    bool callsOthers = false;     ///< Other tf.functions ran eagerly inside it.
    std::vector<CallTime> calls;  ///< Those that have a row of their own, in order.
};

/// By function, for those that Python called and that returned. An eager call's time is that of its body alone.
std::map<session::Id, FunctionTimes> gatherCallTimes(const session::Session& session, const session::Run& run);

} // namespace tfscope::analysis
