#include "analysis/findings/rules.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::formatDuration;

constexpr double minWaitNs = 500e6;
constexpr double minWaitShare = 0.35;
/// Below this, a wait is the price of asking an iterator at all, which no faster pipeline takes away.
constexpr double minWaitEachNs = 400e3;
/// A cache waits in its first epoch only. Of all waiting, this much has to come in the second half of the steps.
constexpr double minLateWaitShare = 0.15;

bool waitingLevelledOff(const session::Session& session, const session::Run& run) {
    std::vector<std::pair<int64_t, int64_t>> waits;
    session.forEachPhase(run.id, [&](const session::Phase& phase) {
        if (phase.kind == protocol::PhaseKind::InputWait)
            waits.emplace_back(phase.startNs, phase.endNs - phase.startNs);
        return true;
    });
    std::sort(waits.begin(), waits.end());
    double allNs = 0;
    double lateNs = 0;
    for (size_t i = 0; i < waits.size(); ++i) {
        allNs += static_cast<double>(waits[i].second);
        lateNs += 2 * i >= waits.size() ? static_cast<double>(waits[i].second) : 0;
    }
    return allNs >= minWaitNs / 2 && lateNs < minLateWaitShare * allNs;
}

Id functionNamed(const session::Run& run, const std::string& name) {
    for (const auto& [id, function] : run.functions)
        if (function.name == name)
            return id;
    return 0;
}

void findInputBound(const RuleInput& input, std::vector<Finding>& findings) {
    const auto& [session, diagnosis, run, breakdown] = input;
    const double waitNs = breakdown.total(Activity::InputWait);
    const auto worst = std::ranges::find(breakdown.entries, Activity::InputWait, &BreakdownEntry::activity);
    if (waitNs < minWaitNs || waitNs < minWaitShare * input.steadyWorkNs())
        return;
    const double eachNs = worst->count ? worst->ns / static_cast<double>(worst->count) : 0;
    const bool plainGenerator = worst->count == 0;
    const double computeNs = breakdown.total(Activity::Graph) + breakdown.total(Activity::EagerOps);
    if (plainGenerator ? computeNs == 0 : eachNs < minWaitEachNs || waitingLevelledOff(session, run))
        return;

    Finding finding{.kind = &kinds::inputBound, .file = worst->file, .line = worst->line};
    finding.function = worst->inCall ? functionNamed(run, worst->function) : 0;
    finding.functionName = worst->function;
    finding.costNs = static_cast<int64_t>(waitNs);
    finding.message = fmt::format(
        "{} waited {}{} for input{}, which is {:.0f}% of the run after import and tracing. Graphs and ops ran for {}.",
        worst->inCall ? fmt::format("`{}`", worst->function) : "This loop", worst->sampled ? "about " : "",
        formatDuration(waitNs), plainGenerator ? "" : fmt::format(" ({} a step)", formatDuration(eachNs)),
        100 * std::min(1.0, waitNs / input.steadyWorkNs()), formatDuration(computeNs));
    finding.fix =
        plainGenerator
            ? "Prepare the batches once, ahead of the loop, or load them in the background with "
              "`tf.data.Dataset.from_generator(...).prefetch(tf.data.AUTOTUNE)`. A faster graph will not help."
            : "Speed up the dataset, as a faster graph will not help: `.cache()` what is the same in every "
              "epoch, move slow work from a generator to `.map(f, num_parallel_calls=tf.data.AUTOTUNE)`, and "
              "end with `.prefetch(tf.data.AUTOTUNE)`.";
    // Next to the wait, what a call costs is beside the point.
    std::erase_if(findings, [&](const Finding& other) {
        return other.kind == &kinds::callOverhead && other.costNs < 2 * *finding.costNs;
    });
    findings.push_back(std::move(finding));
}

} // namespace

const FindingKind kinds::inputBound{
    .name = "input_bound",
    .title = "Input bound",
    .rule = findInputBound,
    .redactedMessage = "Much of the run went to waiting for input.",
    .redactedFix = "Cache, parallelise and prefetch the input pipeline.",
};

} // namespace tfscope::analysis
