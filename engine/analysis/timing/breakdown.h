#pragma once

// Where a run's wall time went.

#include "session/session.h"

#include <array>

namespace tfscope::analysis {

enum class Activity { Import, Tracing, Compiling, Dispatch, Graph, InputWait, EagerOps, Python, Collective, Own };

inline constexpr std::array allActivities{
    Activity::Import,    Activity::Tracing,    Activity::Compiling, Activity::Dispatch, Activity::Graph,
    Activity::InputWait, Activity::Collective, Activity::EagerOps,  Activity::Python,   Activity::Own};

/// "Waiting for input".
std::string_view activityTitle(Activity activity);
/// "input_wait", as in the JSON report.
std::string_view activityName(Activity activity);

struct BreakdownEntry {
    Activity activity = Activity::Python;
    std::string function; ///< The tf.function, or else the Python function that holds the line.
    std::string file;     ///< Empty for time that belongs to no line.
    int line = 0;
    double ns = 0;
    int64_t count = 0;     ///< Of calls, traces, waits or ops; 0 where nothing was counted.
    bool sampled = false;  ///< Worked out from a sample of the time, and so an estimate.
    bool inCall = false;   ///< Spent inside calls of `function`.
    session::Id owner = 0; ///< That tf.function. Keras's steps share a name.
};

struct Breakdown {
    /// Of all recorded processes together, without the time in which tfscope replayed calls or measured the peak.
    double wallNs = 0;
    double exitNs = 0; ///< The part of it after the script's end, which counts as other Python.
                       /// Longest first. They add up to the wall time, or to more when threads worked side by side.
    std::vector<BreakdownEntry> entries;

    double total(Activity activity) const;
    double total() const;
};

/// Of one process, or with 0 of all.
Breakdown breakDown(const session::Session& session, session::Id run = 1, session::Id process = 0);

} // namespace tfscope::analysis
