#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tfscope::cuda {

/// Something that the device did. Times are nanoseconds of CLOCK_MONOTONIC.
struct Activity {
    enum class Kind { Kernel, Copy, Fill };

    Kind kind = Kind::Kernel;
    std::string name;
    uint32_t stream = 0;
    uint64_t owner = 0;   ///< 0 if nothing was pushed when it was launched, or the link was lost.
    int64_t launchNs = 0; ///< 0 if unknown.
    int64_t startNs = 0;
    int64_t endNs = 0;
    uint64_t bytes = 0;
};

struct Activities {
    std::vector<Activity> timed; ///< By start.
    int64_t dropped = 0;
    int64_t untimed = 0;
    /// The system's clock was set meanwhile, so these times may not line up with the CPU's.
    bool clockStepped = false;
};

} // namespace tfscope::cuda
