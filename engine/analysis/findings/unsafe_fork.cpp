#include "analysis/findings/rules.h"

#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

void findUnsafeForks(const RuleInput& input, std::vector<Finding>& findings) {
    std::map<std::pair<std::string, int>, std::vector<facts::UsedAfterFork>> byFork;
    for (const facts::UsedAfterFork& fact : input.facts<facts::UsedAfterFork>()) {
        const session::Site& site = input.run.site(fact.fork ? fact.fork : fact.site);
        byFork[{site.file, site.line}].push_back(fact);
    }
    for (const auto& [place, uses] : byFork) {
        Finding finding{
            .kind = &kinds::unsafeFork, .severity = Severity::Error, .file = place.first, .line = place.second};
        finding.message = fmt::format(
            "This forked after TensorFlow had started, and {} then used TensorFlow. A fork has none of its parent's "
            "threads, so an op that waits for them hangs, and a GPU cannot be used at all.",
            uses.size() == 1 ? "the child" : support::formatCount(std::ssize(uses)) + " children");
        finding.fix = "Start the processes with `multiprocessing.get_context(\"spawn\")`, or fork them before the "
                      "first op or call.";
        if (const session::Site& use = input.run.site(uses.front().site); use.line)
            finding.related.push_back({use.file, use.line, "The child used TensorFlow here."});
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::unsafeFork{
    .name = "unsafe_fork",
    .title = "Unsafe fork",
    .rule = findUnsafeForks,
    .redactedMessage = "A process forked after TensorFlow had started, and the child then used it.",
    .redactedFix = "Start processes with the `spawn` method.",
};

} // namespace tfscope::analysis
