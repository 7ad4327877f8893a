#include "analysis/findings/rules.h"

#include "analysis/workers/collectives.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::formatDuration;

/// What the slow worker spent most on, beyond what the one that waited spent on the same.
BreakdownEntry largestExcess(const Breakdown& slow, const Breakdown& waiting, bool betweenSteps) {
    BreakdownEntry largest;
    for (BreakdownEntry entry : slow.entries) {
        const bool isInStep =
            entry.inCall && (entry.activity == Activity::Graph || entry.activity == Activity::InputWait);
        if (!entry.line || entry.activity == Activity::Import || entry.activity == Activity::Collective ||
            (!betweenSteps && !isInStep))
            continue;
        for (const BreakdownEntry& other : waiting.entries) {
            if (std::tie(other.activity, other.line, other.file, other.owner) ==
                std::tie(entry.activity, entry.line, entry.file, entry.owner))
                entry.ns -= other.ns;
        }
        largest = entry.ns > largest.ns ? entry : largest;
    }
    return largest;
}

std::string describeDoing(const BreakdownEntry& entry) {
    switch (entry.activity) {
    case Activity::InputWait: return "waiting for input";
    case Activity::Graph: return fmt::format("running the graph of `{}`", entry.function);
    case Activity::Tracing:
    case Activity::Compiling: return fmt::format("tracing and compiling `{}`", entry.function);
    case Activity::EagerOps: return "running eager ops";
    default: return fmt::format("in Python, in `{}`", entry.function);
    }
}

void findSlowWorker(const RuleInput& input, std::vector<Finding>& findings) {
    constexpr double notableNs = 250e6;
    constexpr double dearNs = 1e9;
    const std::vector<WorkerSteps> workers = stepsOfWorkers(input.session, input.run);
    if (workers.size() < 2)
        return;
    const auto [slow, waiting] = std::ranges::minmax_element(workers, {}, &WorkerSteps::waitNs);
    const double lostNs = waiting->waitNs - slow->waitNs;
    if (lostNs < notableNs || lostNs < waiting->stepsNs / 10)
        return;
    const BreakdownEntry doing =
        largestExcess(breakDown(input.session, input.run.id, slow->process),
                      breakDown(input.session, input.run.id, waiting->process), slow->lateNs > lostNs / 2);
    const bool isExplained = doing.ns > lostNs / 3;
    const session::Call& step = slow->calls.back();
    Finding finding = findingAt(input.diagnosis, kinds::slowWorker,
                                lostNs >= dearNs && lostNs >= waiting->stepsNs / 5 ? Severity::Slow : Severity::Note,
                                step.trace, step.site);
    finding.costNs = static_cast<int64_t>(lostNs);
    finding.subject = input.run.process(slow->process).name;
    finding.message = fmt::format("{} holds the others up: {} waited {} longer in collectives, over {}.",
                                  titleOfProcess(input.run, slow->process), titleOfProcess(input.run, waiting->process),
                                  formatDuration(lostNs), support::countOf(std::ssize(waiting->calls), "step"));
    if (isExplained) {
        std::tie(finding.file, finding.line) = std::tie(doing.file, doing.line);
        finding.message +=
            fmt::format(" It spent {} more {}, at this line.", formatDuration(doing.ns), describeDoing(doing));
    }
    finding.fix = isExplained && doing.activity == Activity::InputWait
                      ? "Speed up that worker's input, or give it a smaller shard."
                  : isExplained && doing.activity != Activity::Graph
                      ? "Take that work out of the loop, move it to a thread, or share it among the workers."
                      : "Give every worker the same amount of data, and check that this one's machine is not busy.";
    findings.push_back(std::move(finding));
}

} // namespace

const FindingKind kinds::slowWorker{
    .name = "slow_worker",
    .title = "Slow worker",
    .rule = findSlowWorker,
    .redactedMessage = "One worker holds the others up in their collectives.",
    .redactedFix = "Even out the work that each does between and in the steps.",
};

} // namespace tfscope::analysis
