#include "analysis/findings/rules.h"

#include "analysis/source_text.h"
#include "analysis/timing/breakdown.h"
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

/// A count, as the same loop takes a hundredth of the time on the embedded engine. Fewer do when they take a second.
constexpr int64_t manyEagerOps = 5'000;
constexpr int64_t fewestEagerOps = 2'000;
constexpr double longLoopNs = 1e9;
constexpr int64_t hotLineOps = 20;
constexpr double smallOpNs = 250e3;
constexpr double minLoopShare = 0.25;
/// A loop is mostly ops if they follow one another this closely, or take this share of it without their Python.
constexpr double denseOpNs = 50e3;
constexpr double minBusyShare = 0.1;
/// More than the few ops that wrap a call's arguments and read its result.
constexpr int64_t minOpsPerCall = 8;
constexpr double coveredShare = 0.85;

double steadyWorkNs(const Breakdown& breakdown) {
    return breakdown.wallNs - breakdown.exitNs - breakdown.total(Activity::Import) -
           breakdown.total(Activity::Tracing) - breakdown.total(Activity::Compiling);
}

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

std::optional<Finding> findInputBound(const session::Session& session, const session::Run& run,
                                      const Breakdown& breakdown) {
    const double waitNs = breakdown.total(Activity::InputWait);
    const auto worst = std::ranges::find(breakdown.entries, Activity::InputWait, &BreakdownEntry::activity);
    if (waitNs < minWaitNs || waitNs < minWaitShare * steadyWorkNs(breakdown))
        return std::nullopt;
    const double eachNs = worst->count ? worst->ns / static_cast<double>(worst->count) : 0;
    const bool plainGenerator = worst->count == 0;
    const double computeNs = breakdown.total(Activity::Graph) + breakdown.total(Activity::EagerOps);
    if (plainGenerator ? computeNs == 0 : eachNs < minWaitEachNs || waitingLevelledOff(session, run))
        return std::nullopt;

    Finding finding{.kind = FindingKind::InputBound, .file = worst->file, .line = worst->line};
    finding.function = worst->inCall ? functionNamed(run, worst->function) : 0;
    finding.functionName = worst->function;
    finding.costNs = static_cast<int64_t>(waitNs);
    finding.message = fmt::format(
        "{} waited {}{} for input{}, which is {:.0f}% of the run after import and tracing. Graphs and ops ran for {}.",
        worst->inCall ? fmt::format("`{}`", worst->function) : "This loop", worst->sampled ? "about " : "",
        formatDuration(waitNs), plainGenerator ? "" : fmt::format(" ({} a step)", formatDuration(eachNs)),
        100 * std::min(1.0, waitNs / steadyWorkNs(breakdown)), formatDuration(computeNs));
    finding.fix =
        plainGenerator
            ? "Prepare the batches once, ahead of the loop, or load them in the background with "
              "`tf.data.Dataset.from_generator(...).prefetch(tf.data.AUTOTUNE)`. A faster graph will not help."
            : "Speed up the dataset, as a faster graph will not help: `.cache()` what is the same in every "
              "epoch, move slow work from a generator to `.map(f, num_parallel_calls=tf.data.AUTOTUNE)`, and "
              "end with `.prefetch(tf.data.AUTOTUNE)`.";
    return finding;
}

/// The loops and the `def` that a line is in, innermost first, by indentation.
struct Enclosing {
    std::vector<int> loops;
    int definition = 0;
};

Enclosing enclosingOf(const session::Run& run, const session::Site& site) {
    Enclosing found;
    size_t indent = std::string_view::npos;
    for (int line = site.line; line > 0 && indent > 0; --line) {
        const std::string_view text = sourceLine(run, site.file, line);
        const std::string_view code = trimmed(text);
        if (code.empty() || code.front() == '#' || code.front() == ')' || text.find_first_not_of(" \t") >= indent)
            continue;
        indent = text.find_first_not_of(" \t");
        if (code.starts_with("for ") || code.starts_with("while "))
            found.loops.push_back(line);
        if (code.starts_with("def ") && line != site.line) {
            found.definition = line;
            break;
        }
    }
    return found;
}

/// A loop that repeats hot lines, or a function that such a loop calls.
struct HotScope {
    int64_t ops = 0;
    size_t depth = 0;
    bool isFunction = false;
    std::string function;
};

/// Where one decorator would cover nearly all of the ops: the function that the innermost such loop calls, or that
/// loop.
std::pair<std::pair<std::string, int>, HotScope>
scopeToCover(const session::Run& run, const std::vector<session::EagerTotal>& hot, int64_t ops) {
    std::map<std::pair<std::string, int>, HotScope> scopes;
    std::map<Id, Enclosing> enclosings;
    for (const session::EagerTotal& total : hot) {
        const std::vector<const session::Site*> stack = run.stack(total.site);
        std::map<std::pair<std::string, int>, HotScope> passed;
        bool calledByLoop = false;
        for (auto at = stack.rbegin(); at != stack.rend(); ++at) {
            const session::Site& site = **at;
            const auto known = enclosings.find(site.id);
            const Enclosing& enclosing =
                known != enclosings.end() ? known->second : enclosings[site.id] = enclosingOf(run, site);
            if (enclosing.definition && (calledByLoop || (stack.size() == 1 && enclosing.loops.empty())))
                passed.insert({{site.file, enclosing.definition}, {total.count, passed.size(), true, site.function}});
            for (auto loop = enclosing.loops.rbegin(); loop != enclosing.loops.rend(); ++loop)
                passed.insert({{site.file, *loop}, {total.count, passed.size(), false, site.function}});
            calledByLoop = !enclosing.loops.empty();
        }
        for (const auto& [place, scope] : passed)
            if (const auto [at, fresh] = scopes.insert({place, scope}); !fresh)
                at->second.ops += scope.ops;
    }
    if (scopes.empty()) {
        const session::Site& site = run.site(std::ranges::max(hot, {}, &session::EagerTotal::count).site);
        return {{site.file, site.line}, {.function = site.function}};
    }
    const auto enough = static_cast<int64_t>(coveredShare * static_cast<double>(ops));
    return *std::ranges::max_element(scopes, {}, [&](const auto& scope) {
        return std::pair(std::min(scope.second.ops, enough), scope.second.depth);
    });
}

std::optional<Finding> findEagerHotLoop(const Diagnosis& diagnosis, const Breakdown& breakdown) {
    const session::Run& run = *diagnosis.run;
    std::vector<session::EagerTotal> hot;
    session::EagerTotal sum{.firstNs = run.durationNs};
    for (const session::EagerTotal& total : run.eagerTotals) {
        if (!total.site || total.count < hotLineOps ||
            static_cast<double>(total.busyNs) / static_cast<double>(total.count) > smallOpNs)
            continue;
        hot.push_back(total);
        sum = {0, sum.count + total.count, sum.busyNs + total.busyNs, std::min(sum.firstNs, total.firstNs),
               std::max(sum.lastNs, total.lastNs)};
    }
    const double outsideCallsNs =
        breakdown.total(Activity::EagerOps) + breakdown.total(Activity::Python) - breakdown.exitNs;
    const double loopNs = std::min(outsideCallsNs, static_cast<double>(sum.lastNs - sum.firstNs));
    const double insideCallsNs = steadyWorkNs(breakdown) - outsideCallsNs;
    const double share = std::min(1.0, loopNs / steadyWorkNs(breakdown));
    const bool many = sum.count >= (loopNs >= longLoopNs ? fewestEagerOps : manyEagerOps) &&
                      sum.count >= minOpsPerCall * diagnosis.callCount();
    const bool dense = loopNs <= denseOpNs * static_cast<double>(sum.count) ||
                       static_cast<double>(sum.busyNs) >= minBusyShare * loopNs;
    // In a run that is over within a second, start-up outweighs any loop.
    const bool weighty = loopNs >= insideCallsNs && (share >= minLoopShare || steadyWorkNs(breakdown) < longLoopNs);
    if (!many || !dense || !weighty)
        return std::nullopt;

    const auto [place, scope] = scopeToCover(run, hot, sum.count);
    Finding finding{.kind = FindingKind::EagerHotLoop, .functionName = scope.function};
    std::tie(finding.file, finding.line) = place;
    finding.costNs = static_cast<int64_t>(loopNs);
    finding.subject = scope.function;
    finding.message = fmt::format(
        "{} ran {} small eager ops that no tf.function covers. With the Python around them they took {} on {}{}.",
        scope.isFunction ? fmt::format("`{}`", scope.function) : "This loop", support::formatCount(sum.count),
        formatDuration(loopNs), run.label(),
        share >= minLoopShare ? fmt::format(", or {:.0f}% of the run after import and tracing", 100 * share) : "");
    finding.fix = scope.isFunction
                      ? fmt::format("Decorate `{0}` with `@tf.function`. `tfscope compare --function {0}` tries that "
                                    "without changing the file.",
                                    scope.function)
                      : "Move the body of the loop into a function with `@tf.function`, or the whole loop with "
                        "`tf.range` as its range, or replace the loop by ops on whole tensors.";
    std::ranges::sort(hot, std::greater{}, &session::EagerTotal::count);
    for (size_t i = 0; i < std::min<size_t>(3, hot.size()); ++i) {
        const session::Site& site = run.site(hot[i].site);
        finding.related.push_back({site.file, site.line, support::countOf(hot[i].count, "eager op")});
    }
    return finding;
}

} // namespace

void findTimeSinks(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings) {
    const Breakdown breakdown = breakDown(session, diagnosis.run->id);
    if (auto finding = findInputBound(session, *diagnosis.run, breakdown)) {
        // Next to the wait, what a call costs is beside the point.
        std::erase_if(findings, [&](const Finding& other) {
            return other.kind == FindingKind::CallOverhead && other.costNs < 2 * *finding->costNs;
        });
        findings.push_back(std::move(*finding));
    }
    if (auto finding = findEagerHotLoop(diagnosis, breakdown))
        findings.push_back(std::move(*finding));
}

} // namespace tfscope::analysis
