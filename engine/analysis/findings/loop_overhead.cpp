#include "analysis/findings/rules.h"

#include "analysis/steps/loop_costs.h"
#include "formats/op_traits.h"
#include "support/format.h"

#include "graph.pb.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

constexpr double dearBookkeepingNs = 200e6;
/// A loop that cannot be unrolled gets a note from here on, as XLA may or may not take it.
constexpr double notableBookkeepingNs = 2e9;

/// The nodes that unrolling would make. Nothing unless it counts through a fixed `tf.range`, with no way out.
std::optional<double> nodesIfUnrolled(const ModelGraph& graph, const LoopCost& loop) {
    const std::set<std::string> bodies = graph.bodiesOf(*loop.node);
    bool isFixed = false;
    double nodes = 0;
    for (const ModelGraph::Node& node : graph.nodes()) {
        if (node.def->op() == "Range" && node.site == loop.node->site && node.function == loop.node->function) {
            isFixed = std::ranges::all_of(
                node.inputs, [](const ModelGraph::Edge& edge) { return edge.from && edge.from->def->op() == "Const"; });
        } else if (bodies.contains(node.function)) {
            if (formats::runsBodies(formats::opKind(node.def->op())))
                return std::nullopt;
            nodes += node.site != loop.node->site;
        }
    }
    return isFixed ? std::optional(nodes * loop.passes) : std::nullopt;
}

std::optional<Finding> judgeLoop(const RuleInput& input, Id trace, const ModelGraph& graph, const LoopCost& loop) {
    const double bookkeepingNs = loop.bookkeepingNs;
    if (!loop.node->site || loop.isLibrarys || loop.passes == 0 || bookkeepingNs < dearBookkeepingNs ||
        bookkeepingNs < 2 * loop.bodyNs || 4 * bookkeepingNs < input.steadyWorkNs())
        return std::nullopt;
    // Timing makes the bookkeeping several times dearer. Untimed calls that waited for a core must not count as it.
    if (loop.timedBodyShare > 0.2)
        return std::nullopt;
    const std::optional<double> nodes = loop.outlastedTiming ? std::nullopt : nodesIfUnrolled(graph, loop);
    const bool unrollingPays = nodes && bookkeepingNs > 2 * *nodes * tracingNsPerNode;
    if (!unrollingPays && bookkeepingNs < notableBookkeepingNs)
        return std::nullopt;

    Finding finding = findingAt(input.diagnosis, kinds::loopOverhead, unrollingPays ? Severity::Slow : Severity::Note,
                                trace, loop.node->site);
    finding.costNs = static_cast<int64_t>(bookkeepingNs);
    const std::string split =
        loop.isUneven
            ? fmt::format(
                  "The work of its body can vary. By the quickest call, the loop's bookkeeping took at least {}",
                  support::formatDuration(bookkeepingNs))
            : fmt::format("By the best of the calls whose ops were timed, the ops of its body took {} of that, and the "
                          "rest was the loop's bookkeeping",
                          support::formatDuration(loop.bodyNs));
    finding.message =
        fmt::format("This graph loop took {} in {} of `{}` on {}. On average, a timed call went round {}. {}.",
                    support::formatDuration(loop.totalNs), support::countOf(loop.calls, "call"),
                    tracedName(input.diagnosis, trace, loop.node->site), input.run.label(),
                    support::countOf(std::llround(loop.passes), "time"), split);
    // With no fixed count, longer calls may have gone round more often. An uneven loop's lower bound still holds.
    const bool mayHaveGrown = !nodes && !loop.isUneven && loop.lengthWhileTimed < 0.5;
    if (loop.outlastedTiming || mayHaveGrown) {
        finding.costNs.reset();
        finding.message = fmt::format(
            "This graph loop is the dear part of {} of `{}` on {}. In the {} whose ops were timed, those of its "
            "body took {} of the time, and the rest was the loop's bookkeeping.",
            support::countOf(loop.calls, "call"), tracedName(input.diagnosis, trace, loop.node->site),
            input.run.label(), support::countOf(std::llround(loop.passes), "turn"),
            support::formatShare(loop.timedBodyShare));
    }
    finding.fix =
        fmt::format("{}ompile the function with `jit_compile=True`, which `tfscope compare --modes graph,xla` "
                    "tries, or do more work in each pass.",
                    unrollingPays ? "Loop over Python's `range`: the count is fixed, and so many calls pay "
                                    "for tracing each pass once. Or c"
                                  : "C");
    return finding;
}

void findLoopOverhead(const RuleInput& input, std::vector<Finding>& findings) {
    std::map<Id, double> executeNs;
    for (const session::CallTotal& total : input.run.callTotals)
        executeNs[total.trace] += static_cast<double>(total.executeNs);
    for (const auto& [trace, ns] : executeNs) {
        if (!trace || ns < dearBookkeepingNs || 4 * ns < input.steadyWorkNs() ||
            !input.diagnosis.trace(trace).compilations.empty())
            continue;
        const ModelGraph graph(input.session, input.run.id, trace);
        if (loopsOf(graph).empty())
            continue;
        for (const LoopCost& loop :
             costsOfLoops(input.session, input.run, timedCallsOf(input.session, input.run), trace, graph)) {
            std::optional<Finding> finding = judgeLoop(input, trace, graph, loop);
            // A loop that `vectorized_map` fell back to has been told of.
            const auto isTold = [&](const Finding& other) {
                return other.line == finding->line && other.file == finding->file;
            };
            if (finding && std::ranges::none_of(findings, isTold))
                findings.push_back(std::move(*finding));
        }
    }
}

} // namespace

const FindingKind kinds::loopOverhead{
    .name = "loop_overhead",
    .title = "Loop overhead",
    .rule = findLoopOverhead,
    .redactedMessage = "A graph loop spent far more on its bookkeeping than on its body.",
    .redactedFix = "Unroll it, compile it, or do more work in each pass.",
};

} // namespace tfscope::analysis
