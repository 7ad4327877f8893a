#include "analysis/findings/rules.h"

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

int64_t nodesMadeInLoop(const session::Session& session, const session::Run& run, const Fact& loop) {
    const session::Site& header = run.site(loop.site);
    const auto isInside = [&](const session::Site* site) {
        return site->file == header.file && site->line >= header.line && site->line <= loop.number("end_line");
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

bool isLong(const Fact& loop) {
    return loop.number("longest") >= (loop.number("over_parts") ? manyParts : manyRounds);
}

/// No loop of a nest need be long for their product to be. The outermost then stands for it.
bool headsLongNest(const session::Run& run, const Fact& loop, const std::vector<Fact>& loops) {
    const auto encloses = [&](const Fact& outer, const Fact& inner) {
        const session::Site& outerSite = run.site(outer.site);
        const session::Site& innerSite = run.site(inner.site);
        return outer.trace == inner.trace && outerSite.file == innerSite.file && outerSite.line < innerSite.line &&
               innerSite.line <= outer.number("end_line");
    };
    bool isMany = false;
    for (const Fact& other : loops) {
        if (encloses(other, loop) || (encloses(loop, other) && isLong(other)))
            return false;
        isMany |= encloses(loop, other) && other.number("copies") >= manyNestedCopies && !other.number("over_parts");
    }
    return isMany && !loop.number("over_parts");
}

std::string loopCure(const Fact& loop, bool headsNest) {
    const std::string over = loop.text("over");
    if (loop.number("over_parts"))
        return fmt::format("If the items of `{}` are alike, stack them in one variable and work on it at once.", over);
    if (loop.text("keyword") == "while")
        return fmt::format("Make a value in `{}` a tensor, so that the loop becomes one graph loop.", over);
    if (loop.text("keyword") == "comprehension")
        return fmt::format("Work on all of `{}` at once with tensor ops, or use `tf.map_fn`.", over);
    if (headsNest)
        return "Work on whole slices with tensor ops, or loop over `tf.range` here and in the loops inside.";
    if (over.starts_with("range("))
        return fmt::format("Loop over `tf.{}`, so that the body is traced once.", over);
    return fmt::format("Make `{}` a tensor or a `tf.data.Dataset`, so that the body is traced once, or move the loop "
                       "out of the function.",
                       over);
}

} // namespace

void findUnrolledLoops(const session::Session& session, const Diagnosis& diagnosis, std::vector<Finding>& findings) {
    const session::Run& run = *diagnosis.run;
    std::vector<Fact> loops = factsOf(session, run, "python_loop");
    std::ranges::stable_sort(loops, std::greater(), [](const Fact& loop) { return loop.number("copies"); });
    std::set<Id> judged;
    for (const Fact& loop : loops) {
        const bool overParts = loop.number("over_parts");
        const bool headsNest = !isLong(loop) && headsLongNest(run, loop, loops);
        const bool mayBeHeavy = !overParts && loop.number("longest") >= severalRounds;
        if (!(isLong(loop) || headsNest || mayBeHeavy) || !judged.insert(loop.site).second)
            continue;
        const int64_t nodes = nodesMadeInLoop(session, run, loop);
        if (nodes < (!overParts && (isLong(loop) || headsNest) ? manyLoopNodes : hugeLoopNodes))
            continue;
        Finding finding = findingAt(diagnosis, FindingKind::UnrolledLoop, Severity::Slow, loop.trace, loop.site);
        finding.subject = loop.text("over");
        finding.costNs = diagnosis.trace(loop.trace).durationNs;
        finding.message = fmt::format(
            "This Python loop put {} copies of its body{}, {}, into the graph of `{}`, which took {} to trace.",
            support::formatCount(loop.number("copies")), headsNest ? " and of the loops in it" : "",
            support::countOf(nodes, "node"), tracedName(diagnosis, loop.trace, loop.site),
            support::formatDuration(*finding.costNs));
        if (overParts) {
            finding.severity = Severity::Note;
            finding.message += " It ranges over layers or variables, as a graph loop cannot, so it is probably fine.";
        }
        finding.fix = loopCure(loop, headsNest);
        findings.push_back(std::move(finding));
    }
}

} // namespace tfscope::analysis
