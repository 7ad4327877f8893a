#include "analysis/not_seen.h"

#include "session/facts.h"
#include "support/format.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// All that a session of format 1 has of its children.
constexpr std::string_view childrenNotice = "The script started child processes. What they did is not recorded.";

} // namespace

bool NotSeen::mayHide(const FindingKind& kind) const {
    // What is not listed can hide anything.
    static const std::map<std::string_view, std::vector<std::string_view>> hidden{
        {"traced_lines", {"stale_capture", "trace_time_effect", "unrolled_loop"}},
        {"watchers",
         {"stale_capture", "trace_time_effect", "unrolled_loop", "repeated_randomness", "dropped_result",
          "no_gradient"}},
        {"xla", {"recompiling"}},
        {"op_times", {}},
    };
    const auto found = hidden.find(what);
    return found == hidden.end() || std::ranges::count(found->second, kind.name) > 0;
}

std::vector<NotSeen> gatherNotSeen(const session::Session& session, const session::Run& run) {
    std::vector<NotSeen> gaps;
    for (facts::NotSeen& fact : session::factsOf<facts::NotSeen>(session, run.id)) {
        if (!std::ranges::count(gaps, fact.message, &NotSeen::message))
            gaps.push_back({std::move(fact.what), std::move(fact.message)});
    }
    if (std::ranges::count(run.notices, childrenNotice))
        gaps.push_back({"child_processes", "What the script's child processes did."});
    if (const auto dropped = run.counters.find("dropped_malformed_events"); dropped != run.counters.end())
        gaps.push_back({"events", support::countOf(dropped->second, "event") + " could not be read."});
    if (run.ending == session::Ending::Failed || run.ending == session::Ending::Abandoned)
        gaps.push_back({"rest_of_run", "The recording ended before the script did."});
    return gaps;
}

} // namespace tfscope::analysis
