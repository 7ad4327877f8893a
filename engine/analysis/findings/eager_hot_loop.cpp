#include "analysis/findings/rules.h"

#include "analysis/outline.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using support::formatDuration;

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
scopeToCover(const session::Run& run, Outlines& outlines, const std::vector<session::EagerTotal>& hot, int64_t ops) {
    std::map<std::pair<std::string, int>, HotScope> scopes;
    for (const session::EagerTotal& total : hot) {
        const std::vector<const session::Site*> stack = run.stack(total.site);
        std::map<std::pair<std::string, int>, HotScope> passed;
        bool calledByLoop = false;
        for (auto at = stack.rbegin(); at != stack.rend(); ++at) {
            const session::Site& site = **at;
            const Outline& outline = outlines.of(site.file);
            const Outline::Scope* function = outline.functionAt(site.line);
            const std::vector<const Outline::Loop*> loops = outline.loopsAround(site.line);
            if (function && (calledByLoop || (stack.size() == 1 && loops.empty())))
                passed.insert({{site.file, function->line}, {total.count, passed.size(), true, site.function}});
            for (const Outline::Loop* loop : loops)
                passed.insert({{site.file, loop->line}, {total.count, passed.size(), false, site.function}});
            calledByLoop = !loops.empty();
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

/// Whether the function or loop that begins at the line takes values out of tensors, which no graph can.
bool leavesTensorFlow(const Outline& outline, int line, bool isFunction) {
    const Outline::Scope* function = outline.functionAt(line);
    const std::vector<const Outline::Loop*> loops = outline.loopsAround(line);
    const int endLine = isFunction      ? (function ? function->endLine : line)
                        : loops.empty() ? line
                                        : loops.back()->endLine;
    return std::ranges::any_of(outline.calls, [&](const Outline::Call& call) {
        const std::string_view root = std::string_view(call.callee).substr(0, call.callee.find('.'));
        const bool isScientific = std::ranges::any_of(outline.imports, [&](const Outline::Import& import) {
            return import.name == root && (import.target.starts_with("numpy") || import.target.starts_with("scipy"));
        });
        return line <= call.line && call.line <= endLine &&
               (isScientific || call.name() == "numpy" || call.callee == "float" || call.callee == "int");
    });
}

std::string hotLoopCure(const Outline& outline, int line, const HotScope& scope) {
    if (leavesTensorFlow(outline, line, scope.isFunction))
        return fmt::format("Move the TensorFlow ops of {} into a function with `@tf.function`. Leave what needs a "
                           "tensor's value outside it: `.numpy()`, `float`, NumPy and SciPy.",
                           scope.isFunction ? "`" + scope.function + "`" : "the loop");
    if (scope.isFunction)
        return fmt::format("Decorate `{0}` with `@tf.function`. `tfscope compare --function {0}` tries that without "
                           "changing the file.",
                           scope.function);
    return "Move the body of the loop into a function with `@tf.function`, or the whole loop with `tf.range` as its "
           "range, or replace the loop by ops on whole tensors.";
}

/// The model that was told to run eagerly, if most of the ops are those of its steps.
std::optional<facts::KerasEager> eagerModelBehind(const RuleInput& input, const std::vector<session::EagerTotal>& hot,
                                                  int64_t ops) {
    const std::vector<facts::KerasEager> steps = input.facts<facts::KerasEager>();
    std::map<const facts::KerasEager*, int64_t> counts;
    int64_t covered = 0;
    for (const session::EagerTotal& total : hot) {
        const std::vector<const session::Site*> stack = input.run.stack(total.site);
        const auto step = std::ranges::find_if(steps, [&](const facts::KerasEager& each) {
            const session::Site& call = input.run.site(each.site);
            return std::ranges::any_of(
                stack, [&](const auto* site) { return site->line == call.line && site->file == call.file; });
        });
        if (step != steps.end()) {
            counts[&*step] += total.count;
            covered += total.count;
        }
    }
    if (counts.empty() || 2 * covered < ops)
        return std::nullopt;
    return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

Finding eagerModelFinding(const RuleInput& input, const facts::KerasEager& model, int64_t ops, double loopNs) {
    Finding finding = findingAt(input.diagnosis, kinds::eagerHotLoop, Severity::Slow, 0,
                                model.compiledAt ? model.compiledAt : model.site);
    finding.subject = model.name;
    finding.costNs = static_cast<int64_t>(loopNs);
    finding.message =
        fmt::format("`{}` has `run_eagerly=True`, so Keras built no graph, and its steps ran {} small eager ops. "
                    "With the Python around them they took {} on {}.",
                    model.name, support::formatCount(ops), formatDuration(loopNs), input.run.label());
    finding.fix = "Remove `run_eagerly=True`. If a loss, metric or layer needs the values of tensors, wrap only that "
                  "part in `tf.py_function`.";
    if (const session::Site& call = input.run.site(model.site); model.compiledAt)
        finding.related.push_back({call.file, call.line, "The steps run here."});
    return finding;
}

/// Making a model again also makes its variables again, op by op.
bool isPartOfRebuilding(const RuleInput& input, const std::vector<Finding>& findings, double loopNs) {
    return std::ranges::any_of(findings, [&](const Finding& other) {
        return other.kind == &kinds::retracing && other.severity == Severity::Slow &&
               input.diagnosis.trace(other.trace).cause == Cause::NewFunction &&
               static_cast<double>(other.costNs.value_or(0)) > loopNs;
    });
}

void findEagerHotLoop(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = input.run;
    const Breakdown& breakdown = input.breakdown;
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
    const double insideCallsNs = input.steadyWorkNs() - outsideCallsNs;
    const double share = std::min(1.0, loopNs / input.steadyWorkNs());
    const bool many = sum.count >= (loopNs >= longLoopNs ? fewestEagerOps : manyEagerOps) &&
                      sum.count >= minOpsPerCall * diagnosis.callCount();
    const bool dense = loopNs <= denseOpNs * static_cast<double>(sum.count) ||
                       static_cast<double>(sum.busyNs) >= minBusyShare * loopNs;
    // In a run that is over within a second, start-up outweighs any loop.
    const bool weighty = loopNs >= insideCallsNs && (share >= minLoopShare || input.steadyWorkNs() < longLoopNs);
    if (!many || !weighty || isPartOfRebuilding(input, findings, loopNs))
        return;
    if (const auto model = eagerModelBehind(input, hot, sum.count))
        return findings.push_back(eagerModelFinding(input, *model, sum.count, loopNs));
    if (!dense)
        return;

    Outlines outlines(run);
    const auto [place, scope] = scopeToCover(run, outlines, hot, sum.count);
    Finding finding{.kind = &kinds::eagerHotLoop, .functionName = scope.function};
    std::tie(finding.file, finding.line) = place;
    finding.costNs = static_cast<int64_t>(loopNs);
    finding.subject = scope.function;
    finding.message = fmt::format(
        "{} ran {} small eager ops that no tf.function covers. With the Python around them they took {} on {}{}.",
        scope.isFunction ? fmt::format("`{}`", scope.function) : "This loop", support::formatCount(sum.count),
        formatDuration(loopNs), run.label(),
        share >= minLoopShare ? fmt::format(", or {:.0f}% of the run after import and tracing", 100 * share) : "");
    finding.fix = hotLoopCure(outlines.of(finding.file), finding.line, scope);
    std::ranges::sort(hot, std::greater{}, &session::EagerTotal::count);
    for (size_t i = 0; i < std::min<size_t>(3, hot.size()); ++i) {
        const session::Site& site = run.site(hot[i].site);
        finding.related.push_back({site.file, site.line, support::countOf(hot[i].count, "eager op")});
    }
    findings.push_back(std::move(finding));
}

} // namespace

const FindingKind kinds::eagerHotLoop{
    .name = "eager_hot_loop",
    .title = "Eager hot loop",
    .rule = findEagerHotLoop,
    .redactedMessage = "Much of the run went to small eager ops that no tf.function covers.",
    .redactedFix = "Cover them with a `tf.function`.",
};

} // namespace tfscope::analysis
