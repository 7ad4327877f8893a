#pragma once

// How a span counts towards a range of time.

#include "session/session.h"

#include <algorithm>

namespace tfscope::analysis {

inline int64_t lengthInside(session::TimeRange range, int64_t startNs, int64_t endNs) {
    return range.overlaps(startNs, endNs) ? std::min(endNs, range.endNs) - std::max(startNs, range.startNs) : 0;
}

/// A span that only touches the range is a neighbour, unless it has no length at all.
inline bool holdsPartOf(session::TimeRange range, int64_t startNs, int64_t endNs) {
    return startNs == endNs ? range.overlaps(startNs, endNs) : lengthInside(range, startNs, endNs) > 0;
}

} // namespace tfscope::analysis
