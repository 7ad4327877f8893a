#include "analysis/findings/rules.h"

#include "analysis/fixes/advice.h"
#include "analysis/steps/loop_costs.h"
#include "session/session.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

// A stack of layers or a few solver stages is meant to be unrolled. These are well above that.
constexpr int64_t manyRounds = 32;
constexpr int64_t manyLoopNodes = 128;
constexpr int64_t severalRounds = 20;
constexpr int64_t manyNestedCopies = 200;
constexpr int64_t manyParts = 100;
constexpr int64_t hugeLoopNodes = 1000;

int64_t nodesMadeInLoop(const session::Session& session, const session::Run& run, const facts::PythonLoop& loop) {
    const session::Site& header = run.site(loop.site);
    const auto isInside = [&](const session::Site* site) {
        return site->file == header.file && site->line >= header.line && site->line <= loop.endLine;
    };
    std::map<Id, int64_t> nodesBySite;
    for (const auto& [function, sites] : session.graphDetails(run.id, loop.trace).sites) {
        for (const Id site : sites)
            ++nodesBySite[site];
    }
    int64_t nodes = 0;
    for (const auto& [site, count] : nodesBySite)
        nodes += std::ranges::any_of(run.stack(site), isInside) ? count : 0;
    return nodes;
}

bool isLong(const facts::PythonLoop& loop) {
    return loop.longest >= (loop.overParts ? manyParts : manyRounds);
}

/// No loop of a nest need be long for their product to be. The outermost then stands for it.
bool headsLongNest(const session::Run& run, const facts::PythonLoop& loop,
                   const std::vector<facts::PythonLoop>& loops) {
    const auto encloses = [&](const facts::PythonLoop& outer, const facts::PythonLoop& inner) {
        const session::Site& outerSite = run.site(outer.site);
        const session::Site& innerSite = run.site(inner.site);
        return outer.trace == inner.trace && outerSite.file == innerSite.file && outerSite.line < innerSite.line &&
               innerSite.line <= outer.endLine;
    };
    bool isMany = false;
    for (const facts::PythonLoop& other : loops) {
        if (encloses(other, loop) || (encloses(loop, other) && isLong(other)))
            return false;
        isMany |= encloses(loop, other) && other.copies >= manyNestedCopies && !other.overParts;
    }
    return isMany && !loop.overParts;
}

std::string loopCure(const facts::PythonLoop& loop, bool headsNest) {
    const std::string& over = loop.over;
    if (loop.overParts)
        return fmt::format("If the items of `{}` are alike, stack them in one variable and work on it at once.", over);
    if (loop.keyword == "while")
        return fmt::format("Make a value in `{}` a tensor, so that the loop becomes one graph loop.", over);
    if (loop.keyword == "call")
        return fmt::format("Stack `{}` into one tensor, and use a reduction, `tf.foldl`, `tf.scan` or `tf.map_fn`.",
                           over);
    if (loop.keyword == "comprehension")
        return fmt::format("Work on all of `{}` at once with tensor ops, or use `tf.map_fn`.", over);
    if (headsNest)
        return "Work on whole slices with tensor ops, or loop over `tf.range` here and in the loops inside.";
    if (over.starts_with("range("))
        return fmt::format("Loop over `tf.{}`, so that the body is traced once.", over);
    return fmt::format("Make `{}` a tensor or a `tf.data.Dataset`, so that the body is traced once, or move the loop "
                       "out of the function.",
                       over);
}

/// Under XLA a loop has no such cost.
bool graphLoopWouldLose(const Diagnosis& diagnosis, const facts::PythonLoop& loop, int64_t nodes) {
    const TraceDiagnosis& trace = diagnosis.trace(loop.trace);
    const double savedNs =
        std::max(static_cast<double>(trace.durationNs), static_cast<double>(nodes) * tracingNsPerNode);
    return trace.compilations.empty() &&
           static_cast<double>(trace.calls) * static_cast<double>(loop.copies) * bookkeepingNsPerPass > savedNs / 2;
}

void findUnrolledLoops(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = *diagnosis.run;
    std::vector<facts::PythonLoop> loops = input.facts<facts::PythonLoop>();
    std::ranges::stable_sort(loops, std::greater(), [](const facts::PythonLoop& loop) { return loop.copies; });
    std::set<Id> judged;
    for (const facts::PythonLoop& loop : loops) {
        const bool overParts = loop.overParts;
        const bool headsNest = !isLong(loop) && headsLongNest(run, loop, loops);
        const bool mayBeHeavy = !overParts && loop.longest >= severalRounds;
        if (!(isLong(loop) || headsNest || mayBeHeavy) || !judged.insert(loop.site).second)
            continue;
        const int64_t nodes = nodesMadeInLoop(input.session, run, loop);
        if (nodes < (!overParts && (isLong(loop) || headsNest) ? manyLoopNodes : hugeLoopNodes))
            continue;
        Finding finding = findingAt(diagnosis, kinds::unrolledLoop, Severity::Slow, loop.trace, loop.site);
        finding.subject = loop.over;
        finding.costNs = diagnosis.trace(loop.trace).durationNs;
        finding.message = fmt::format(
            "This Python loop put {} copies of its body{}, {}, into the graph of `{}`, which took {} to trace.",
            support::formatCount(loop.copies), headsNest ? " and of the loops in it" : "",
            support::countOf(nodes, "node"), tracedName(diagnosis, loop.trace, loop.site),
            support::formatDuration(*finding.costNs));
        if (overParts) {
            finding.severity = Severity::Note;
            finding.message += " It ranges over layers or variables, as a graph loop cannot, so it is probably fine.";
        }
        finding.fix = loopCure(loop, headsNest);
        if (!overParts && graphLoopWouldLose(diagnosis, loop, nodes)) {
            finding.severity = Severity::Note;
            finding.editWouldLose = true;
            finding.message +=
                fmt::format(" A graph loop would pay for its bookkeeping in each pass of {}, so this is probably fine.",
                            support::countOf(diagnosis.trace(loop.trace).calls, "call"));
            finding.fix = "Leave it, unless the ops can work on all passes at once.";
        } else {
            finding.fix = withObstacle(input.session, diagnosis, finding);
        }
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::unrolledLoop{
    .name = "unrolled_loop",
    .title = "Unrolled loop",
    .rule = findUnrolledLoops,
    .redactedMessage = "A Python loop put many copies of its body in the graph.",
    .redactedFix = "Loop over `tf.range` or a tensor.",
};

} // namespace tfscope::analysis
