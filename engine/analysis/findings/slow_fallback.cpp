#include "analysis/findings/rules.h"

#include "analysis/findings/tracing_rules.h"
#include "analysis/steps/loop_costs.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// Plain Python makes the same graph until it has to branch or loop on a tensor, and then the script dies. So what is
/// left here has cost nothing yet, and is a note.
void findUnconvertedFunctions(const RuleInput& input, std::vector<Finding>& findings) {
    for (const facts::NotConverted& fact : input.facts<facts::NotConverted>()) {
        const session::Site& site = input.run.site(fact.site);
        const bool isTold = std::ranges::any_of(findings, [&](const Finding& other) {
            const bool isOfThis = other.kind == &kinds::error || other.kind == &kinds::slowFallback;
            return isOfThis && other.file == site.file && other.line == site.line;
        });
        if (isTold)
            continue;
        const Obstacle obstacle = obstacleNamed(fact.obstacle);
        Finding finding = findingAt(input.diagnosis, kinds::slowFallback, Severity::Note, fact.trace, fact.site);
        finding.functionName = tracedName(input.diagnosis, fact.trace, fact.site);
        finding.message = fmt::format("AutoGraph could not convert `{}`{}. It was traced as plain Python, with all "
                                      "that it calls. That is fine until an `if` or a loop there depends on a tensor.",
                                      site.function, obstacle.because);
        finding.fix = obstacle.fix;
        findings.push_back(std::move(finding));
    }
}

/// The least time of the loops that the line made, in every trace.
double timeOfLoopsAt(const RuleInput& input, const session::Site& place) {
    const TimedCalls timed = timedCallsOf(input.session, input.run);
    std::set<Id> traces;
    for (const std::vector<session::Call>* calls : {&timed.warm, &timed.warmUp})
        std::ranges::transform(*calls, std::inserter(traces, traces.end()), &session::Call::trace);
    double ns = 0;
    for (const Id trace : traces) {
        const ModelGraph graph(input.session, input.run.id, trace);
        const auto isThere = [&](const ModelGraph::Node& node) {
            return input.run.site(node.site).line == place.line && input.run.site(node.site).file == place.file;
        };
        if (std::ranges::none_of(graph.nodes(), isThere))
            continue;
        for (const LoopCost& loop : costsOfLoops(input.session, input.run, timed, trace, graph))
            ns += isThere(*loop.node) ? loop.leastNs : 0;
    }
    return ns;
}

void findUnvectorizedOps(const RuleInput& input, std::vector<Finding>& findings) {
    constexpr double dearNs = 100e6;
    std::map<Id, std::vector<facts::NotVectorized>> bySite;
    for (const facts::NotVectorized& fact : input.facts<facts::NotVectorized>()) {
        if (fact.site && !std::ranges::count(bySite[fact.site], fact.op, &facts::NotVectorized::op))
            bySite[fact.site].push_back(fact);
    }
    for (const auto& [site, ops] : bySite) {
        const auto costNs =
            static_cast<int64_t>(std::min(timeOfLoopsAt(input, input.run.site(site)), input.steadyWorkNs()));
        const bool isDear = static_cast<double>(costNs) >= dearNs && !costsLittle(input.diagnosis, costNs);
        const bool direct = ops.front().direct;
        if (!isDear && !direct)
            continue;
        Finding finding = findingAt(input.diagnosis, kinds::slowFallback,
                                    isDear && direct ? Severity::Slow : Severity::Note, ops.front().trace, site);
        std::string names;
        for (const facts::NotVectorized& fact : ops)
            names += fmt::format("{}`{}`", names.empty() ? "" : ", ", fact.op);
        finding.subject = ops.front().op;
        finding.message =
            fmt::format("{} has no batched form of {}, so it fell back to a loop over the rows.",
                        direct ? "`tf.vectorized_map`" : "The vectorising that this line leads to", names);
        if (costNs > 0) {
            finding.costNs = costNs;
            finding.message += fmt::format(" By the calls whose ops were timed, that took at least {} on {}.",
                                           support::formatDuration(static_cast<double>(costNs)), input.run.label());
        }
        finding.fix =
            direct ? fmt::format("Compute it with ops that take the whole batch, in place of {}. "
                                 "`fallback_to_while_loop=False` makes any such op an error.",
                                 names)
                   : fmt::format("If your code makes {}, use ops that TensorFlow can batch in its place.", names);
        findings.push_back(std::move(finding));
    }
}

void findFallbacks(const RuleInput& input, std::vector<Finding>& findings) {
    findUnconvertedFunctions(input, findings);
    findUnvectorizedOps(input, findings);
}

} // namespace

const FindingKind kinds::slowFallback{
    .name = "slow_fallback",
    .title = "Fallback",
    .rule = findFallbacks,
    .redactedMessage = "TensorFlow fell back to a slow path: AutoGraph to plain Python, or vectorising to a loop.",
    .redactedFix = "Rewrite the statement that it cannot convert.",
};

} // namespace tfscope::analysis
