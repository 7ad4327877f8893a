#pragma once

// The one place where op times are added up. It reads the session, so the window calls it off the UI thread.

#include "session/session.h"

#include <atomic>

namespace tfscope::analysis {

/// Which timed ops count: those that meet every condition that is set.
struct OpScope {
    session::Id function = 0; ///< The ops of its traces, and of the calls in which its body ran eagerly.
    session::Id trace = 0;
    session::Id call = 0;
    /// An op counts with the part of it that lies in the range. One that only touches the range is a neighbour.
    std::optional<session::TimeRange> range;
    std::function<bool(const session::OpName&)> named;
    /// Whether calls that traced, compiled or ran a graph for the first time count. In a call or a range they always
    /// do.
    bool withWarmUp = false;
};

/// Executions of ops. The time of a loop, branch or call leaves out the timed ops that ran inside it, so times add up.
struct OpTime {
    int64_t count = 0;
    int64_t totalNs = 0;
    int64_t uncutNs = 0; ///< With the parts that lie outside the scope's range.
    int64_t bytes = 0;

    /// Of a whole execution.
    double meanNs() const { return count > 0 ? static_cast<double>(uncutNs) / static_cast<double>(count) : 0; }
    OpTime& operator+=(const OpTime& other);
};

struct OpProfile {
    struct Entry {
        OpTime time;
        /// Of each whole execution, if they were asked for. Single precision, since there can be twenty million.
        std::vector<float> durations;
    };

    std::map<session::Id, Entry> byName;
    /// Never add these two: they overlap in time.
    OpTime cpu;
    OpTime gpu;
    /// By function, how many calls count. Empty for a call or a range.
    std::map<session::Id, int64_t> calls;
    OpTime warmUp;           ///< What was left out, on both devices.
    bool onlyWarmUp = false; ///< No warm call was timed, so warm-up counts in its place.

    const OpTime& device(bool onGpu) const { return onGpu ? gpu : cpu; }
};

struct ProfileOptions {
    /// Reads every op. Without it, the session's own totals answer at once wherever they can.
    bool durations = false;
    const std::atomic<bool>* cancelled = nullptr; ///< Once it is set, the profile comes back empty.
};

OpProfile profileOps(const session::Session& session, const session::Run& run, const OpScope& scope = {},
                     const ProfileOptions& options = {});

/// Which calls a profile is of: "12 warm calls, without 210 ms of warm-up". Empty for a call or a range.
std::string describeSample(const OpProfile& profile, const OpScope& scope);

/// Whether it is a kernel, copy or fill on the device, instead of an op on the CPU.
inline bool ranOnGpu(const session::OpName& name) {
    return name.kind != "op";
}
bool hasGpuTimes(const session::Run& run, session::Id trace);

} // namespace tfscope::analysis
