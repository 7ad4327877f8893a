#include "analysis/workers/clocks.h"

#include "analysis/workers/collectives.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace tfscope::analysis {
namespace {

int64_t secondsOfStart(const session::Run& run) {
    std::tm parts{};
    strptime(run.startedAt.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
    return timegm(&parts);
}

/// Neither worker can leave a step before the other has come to it, which bounds the offset from both sides.
ClockAlignment alignBySteps(const std::vector<session::Call>& ours, const std::vector<session::Call>& theirs) {
    int64_t leastNs = std::numeric_limits<int64_t>::min();
    int64_t mostNs = std::numeric_limits<int64_t>::max();
    std::vector<int64_t> byEnds(std::min(ours.size(), theirs.size()));
    for (size_t step = 0; step < byEnds.size(); ++step) {
        leastNs = std::max(leastNs, ours[step].executeNs - theirs[step].endNs);
        mostNs = std::min(mostNs, ours[step].endNs - theirs[step].executeNs);
        byEnds[step] = ours[step].endNs - theirs[step].endNs;
    }
    std::ranges::sort(byEnds);
    const int64_t medianNs = byEnds[byEnds.size() / 2];
    const bool agree = leastNs <= mostNs;
    const int64_t offsetNs = agree ? std::clamp(medianNs, leastNs, mostNs) : medianNs;
    const int64_t errorNs = std::max(std::abs(offsetNs - leastNs), std::abs(mostNs - offsetNs));
    return {offsetNs, fmt::format("by {} with a collective, {} {}{}", support::countOf(std::ssize(byEnds), "step"),
                                  agree ? "to within" : "but some of them are off by",
                                  support::formatDuration(static_cast<double>(errorNs)),
                                  agree ? "" : ": the clocks drift, or the sessions are not of one job")};
}

} // namespace

ClockAlignment alignClocks(const session::Session& first, const session::Session& other) {
    const std::vector<WorkerSteps> ours = stepsOfWorkers(first, *first.run());
    const std::vector<WorkerSteps> theirs = stepsOfWorkers(other, *other.run());
    if (!ours.empty() && !theirs.empty())
        return alignBySteps(ours.front().calls, theirs.front().calls);
    return {(secondsOfStart(*other.run()) - secondsOfStart(*first.run())) * 1'000'000'000,
            "by the time of day, as they share no collective. The error is a second, plus that of the hosts' clocks"};
}

} // namespace tfscope::analysis
