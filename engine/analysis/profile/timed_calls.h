#pragma once

#include "session/session.h"

namespace tfscope::analysis {

/// The calls whose ops were timed. One that traced, compiled or was the first to run its graph is warm-up.
struct TimedCalls {
    std::vector<session::Call> warm;
    std::vector<session::Call> warmUp;
    /// By timed call, the quickest of the next few untimed runs of its graph: the machine's pace at that moment.
    std::map<session::Id, int64_t> untimedNs;
};

/// A call with one of these says nothing of how long its graph takes as a rule.
inline constexpr uint32_t unlikeTheRest =
    protocol::CallMiss | protocol::CallCompiled | protocol::CallNested | protocol::CallOpsTimed;

TimedCalls timedCallsOf(const session::Session& session, const session::Run& run);

/// The warm ones of a trace, without those that a busy moment made far slower than the rest. Bounded in number.
std::vector<session::Call> typicalCalls(const TimedCalls& calls, session::Id trace);

} // namespace tfscope::analysis
