#pragma once

// Ops run side by side, so their times add up to more than a call's. Here each moment is shared evenly among the ops
// that ran in it, and so the shares and the rest add up to the call exactly.

#include "session/session.h"

#include <span>

namespace tfscope::analysis {

/// Means over the calls that had any op timed.
struct WallShares {
    struct Share {
        double ns = 0;
        double runs = 0;
    };

    std::map<session::Id, Share> byName;
    int64_t calls = 0;
    double callNs = 0;  ///< Without its dispatch.
    bool onGpu = false; ///< Then the shares are those of the device's work, which the CPU's ops only launch.
};

WallShares shareWallTime(const session::Session& session, const session::Run& run,
                         std::span<const session::Call> calls);

} // namespace tfscope::analysis
