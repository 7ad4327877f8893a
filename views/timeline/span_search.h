#pragma once

// Questions about all the spans of a stretch. They read blocks, so ask them off the UI thread.

#include "timeline/frame.h"

namespace tfscope::views {

/// Spans count with the part of them that lies in the range.
struct RangeTotals {
    struct Sum {
        int64_t count = 0;
        int64_t ns = 0;
    };

    Sum calls;
    Sum traces; ///< Nested ones add no time.
    Sum cpuOps;
    Sum gpuOps;
};

RangeTotals totalsOf(const TimelineData& data, session::TimeRange range, const std::atomic<bool>& cancelled);

/// The matching call or op that starts next after the time, or last before it.
std::optional<Slice> nextMatch(const TimelineData& data, const Matches& matches, int64_t fromNs, bool forwards,
                               const std::atomic<bool>& cancelled);

} // namespace tfscope::views
