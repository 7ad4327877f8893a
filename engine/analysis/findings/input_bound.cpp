#include "analysis/findings/rules.h"

#include "analysis/findings/input_advice.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::formatDuration;

constexpr double minWaitNs = 500e6;
/// Of all loops together, and of each but the worst.
constexpr double minWaitShare = 0.35;
constexpr double minOwnWaitShare = 0.15;
/// Below this, a wait is the price of asking an iterator at all, which no faster pipeline takes away.
constexpr double minWaitEachNs = 400e3;
/// A cache waits in its first epoch only. Of all waiting, this much has to come in the second half of the steps.
constexpr double minLateWaitShare = 0.15;

bool waitingLevelledOff(const session::Session& session, const session::Run& run, const InputLoop& loop) {
    std::vector<std::pair<int64_t, int64_t>> waits;
    session.forEachPhase(run.id, [&](const session::Phase& phase) {
        const session::Site& site = run.site(phase.site);
        const bool isOwn = loop.owner ? phase.call != 0 : site.line == loop.line && site.file == loop.file;
        if (phase.kind == protocol::PhaseKind::InputWait && isOwn)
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

/// Keras loops out of the user's sight, so there the finding points at what was slow.
void blameStage(const session::Run& run, const InputLoop& loop, const facts::PipelineStage& stage, Finding& finding) {
    finding.subject = titleOf(stage);
    finding.message +=
        fmt::format(" The slowest stage is `{}`, which took {} for {}.", finding.subject,
                    formatDuration(static_cast<double>(stage.selfNs)), support::countOf(stage.elements, "element"));
    const session::Site& function = run.site(stage.functionSite);
    if (stage.library && function.line) {
        finding.related.push_back({loop.file, loop.line, "This line waits."});
        std::tie(finding.file, finding.line) = std::tie(function.file, function.line);
        return;
    }
    if (const session::Site& added = run.site(stage.site); added.line && !stage.library)
        finding.related.push_back({added.file, added.line, "The stage is added here."});
    if (const session::Site& python = run.site(stage.pythonSite); python.line)
        finding.related.push_back({python.file, python.line, fmt::format("It calls `{}`, in Python.", stage.python)});
    else if (function.line && function.line != run.site(stage.site).line)
        finding.related.push_back({function.file, function.line, fmt::format("`{}` is here.", stage.function)});
}

Finding describeWait(const RuleInput& input, const InputLoop& loop, double computeNs) {
    const session::Run& run = input.run;
    Finding finding{.kind = &kinds::inputBound,
                    .function = loop.owner,
                    .functionName = loop.function,
                    .file = loop.file,
                    .line = loop.line};
    finding.costNs = static_cast<int64_t>(loop.waitNs);
    finding.message = fmt::format(
        "{} waited {}{} for input{}, which is {:.0f}% of the run after import and tracing. Graphs and ops ran for {}.",
        loop.owner ? fmt::format("`{}`", run.function(loop.owner).title()) : "The loop", loop.sampled ? "about " : "",
        formatDuration(loop.waitNs),
        loop.waits ? fmt::format(" ({} a step)", formatDuration(loop.waitNs / static_cast<double>(loop.waits))) : "",
        100 * std::min(1.0, loop.waitNs / input.steadyWorkNs()), formatDuration(computeNs));
    if (const facts::PipelineStage* stage = loop.bottleneck())
        blameStage(run, loop, *stage, finding);
    finding.fix = inputCure(loop);
    return finding;
}

void findInputBound(const RuleInput& input, std::vector<Finding>& findings) {
    const auto& [session, diagnosis, run, breakdown] = input;
    const double waitNs = breakdown.total(Activity::InputWait);
    if (waitNs < minWaitNs || waitNs < minWaitShare * input.steadyWorkNs())
        return;
    const double computeNs = breakdown.total(Activity::Graph) + breakdown.total(Activity::EagerOps);
    const std::vector<InputLoop> loops = findInputLoops(session, run, breakdown);
    for (const InputLoop& loop : loops) {
        if (&loop != loops.data() && (loop.waitNs < minWaitNs || loop.waitNs < minOwnWaitShare * input.steadyWorkNs()))
            break;
        if (loop.waits == 0 ? computeNs == 0
                            : loop.waitNs < minWaitEachNs * static_cast<double>(loop.waits) ||
                                  waitingLevelledOff(session, run, loop))
            continue;
        Finding finding = describeWait(input, loop, computeNs);
        // Next to the wait, what a call costs is beside the point.
        std::erase_if(findings, [&](const Finding& other) {
            return other.kind == &kinds::callOverhead && other.costNs < 2 * finding.costNs.value_or(0);
        });
        const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
            return other.kind == finding.kind && !finding.subject.empty() && other.subject == finding.subject &&
                   other.fix == finding.fix && !other.related.empty() && !finding.related.empty() &&
                   other.related.back().line == finding.related.back().line;
        });
        if (same == findings.end())
            findings.push_back(std::move(finding));
        else
            same->costNs = same->costNs.value_or(0) + finding.costNs.value_or(0);
    }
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
