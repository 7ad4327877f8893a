#include "analysis/findings/rules.h"

#include "analysis/findings/tracing_rules.h"

#include <fmt/core.h>

#include <algorithm>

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

} // namespace

const FindingKind kinds::slowFallback{
    .name = "slow_fallback",
    .title = "Fallback",
    .rule = findUnconvertedFunctions,
    .redactedMessage = "AutoGraph could not convert a function, which was traced as plain Python.",
    .redactedFix = "Rewrite the statement that AutoGraph cannot convert.",
};

} // namespace tfscope::analysis
