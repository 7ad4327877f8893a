#pragma once

// Ties what the device did to the ops whose times are being recorded.

#include "runtime/cuda/activity.h"

#include <map>
#include <string_view>

namespace tfscope::runtime::gpu {

/// Returns why the device cannot be timed, or nothing.
std::string startTiming();

/// While it lives, what this thread gives the device has one owner.
class OwnedWork {
public:
    /// A HostRead inside an op belongs to the op.
    enum Kind { Op, HostRead };

    explicit OwnedWork(Kind kind);
    ~OwnedWork();
    OwnedWork(const OwnedWork&) = delete;
    OwnedWork& operator=(const OwnedWork&) = delete;

private:
    bool m_pushed;
};

struct Claim {
    uint64_t call = 0;
    uint32_t name = 0; ///< 0 for a read by the script, and for work whose owner was lost.
};

/// Keeps the device's work for the op that this thread has just run, from `startNs`. Unclaimed work is discarded.
void claimLastOp(int64_t startNs, Claim claim);
void countFallback(std::string_view op);

struct Timings {
    std::vector<std::pair<Claim, cuda::Activity>> activities;
    int64_t dropped = 0;
    int64_t untimed = 0;
    int64_t unattributed = 0;
    bool clockStepped = false;
    bool used = false; ///< Whether any op has been placed on the device so far.
    /// How often each op ran on the CPU for want of a kernel.
    std::map<std::string, int64_t, std::less<>> fallbacks;
};

/// Waits for the device, and gives what has gathered since the last time.
Timings takeTimings();

} // namespace tfscope::runtime::gpu
