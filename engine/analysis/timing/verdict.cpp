#include "analysis/timing/verdict.h"

#include "analysis/timing/contest.h"
#include "analysis/timing/xla_verdict.h"
#include "support/format.h"

#include <fmt/core.h>

namespace tfscope::analysis {
namespace {

std::string perCallText(const FunctionComparison& comparison) {
    return fmt::format("{} a call as a graph and {} eagerly", support::formatDuration(comparison.graph.perCallNs),
                       support::formatDuration(comparison.eager.perCallNs));
}

std::string adviceFor(const FunctionComparison& comparison) {
    if (comparison.verdict == Verdict::Tie)
        return "Too close to call";
    const bool graph = comparison.verdict == Verdict::Graph;
    if (comparison.library)
        return graph ? "Keep it a graph" : "Run it eagerly";
    if (comparison.tried)
        return graph ? "Add the decorator" : "Leave the decorator off";
    return graph ? "Keep the decorator" : "Remove the decorator";
}

std::string reasonFor(const FunctionComparison& comparison) {
    const std::string& name = comparison.name;
    const std::string perCall = perCallText(comparison);
    const std::string calls = support::countOf(comparison.graph.calls, "call");
    const bool compiled = comparison.graph.compilations > 0;
    const std::string_view preparing = compiled ? "tracing and compiling" : "tracing";
    const std::string breakEven = support::countOf(comparison.breakEvenCalls.value_or(0), "call");
    if (comparison.verdict == Verdict::Graph)
        return fmt::format("{} is {} faster as a graph ({} a call against {}), which pays for its {} after {}", name,
                           formatRatio(comparison.speedup), support::formatDuration(comparison.graph.perCallNs),
                           support::formatDuration(comparison.eager.perCallNs), preparing, breakEven);
    if (comparison.traces >= retracingFrom && !comparison.breakEvenCalls &&
        (comparison.retracingNs > 0 || comparison.traces >= comparison.graph.calls) &&
        comparison.verdict == Verdict::Eager)
        return fmt::format("with its {} in {}, {} takes {} a call as a graph and {} eagerly",
                           support::countOf(comparison.traces, "trace"), calls, name,
                           support::formatDuration(comparison.graph.perCallNs +
                                                   warmUpPerCallNs(comparison.graph, comparison.graph.calls)),
                           support::formatDuration(comparison.eager.perCallNs));
    if (comparison.breakEvenCalls && comparison.speedupInterval.low > clearMargin)
        return fmt::format("{} takes {}, but {} {} off only after {} and this run made {}", name, perCall, preparing,
                           compiled ? "pay" : "pays", breakEven, support::formatCount(comparison.graph.calls));
    if (comparison.speedupInterval.high < 1 / clearMargin)
        return fmt::format("{} is {} faster eagerly ({} a call against {})", name, formatRatio(1 / comparison.speedup),
                           support::formatDuration(comparison.eager.perCallNs),
                           support::formatDuration(comparison.graph.perCallNs));
    return fmt::format("{} takes {}, and {} it took {}", name, perCall, preparing,
                       support::formatDuration(comparison.tracingNs + comparison.graph.compileNs));
}

void setGraphAgainstEager(FunctionComparison& comparison, bool wasCutShort) {
    const ModeTimes& graph = comparison.graph;
    const ModeTimes& eager = comparison.eager;
    comparison.levelSpeedup = speedupAtOneSpeed(comparison);
    comparison.verdict = decide(comparison, graph, eager, comparison.center, wasCutShort);
    const auto isClear = [](double ratio) { return ratio > clearMargin || ratio < 1 / clearMargin; };
    if (comparison.verdict == Verdict::Tie && comparison.enoughSamples && comparison.levelSpeedup &&
        isClear(comparison.speedup) && isClear(comparison.speedup / *comparison.levelSpeedup))
        comparison.notes.emplace_back(
            "Most of its time is in products, convolutions or random draws that both modes run. They took longer in "
            "one run than in the other, which may be the machine's doing, so the interval allows for that.");
    if (lostByRecompiling(comparison, comparison.verdict, graph, eager, wasCutShort)) {
        comparison.verdict = Verdict::Recompiling;
        comparison.sentence = recompilingSentence(comparison, Mode::Graph);
    } else if (comparison.negligibleNs) {
        comparison.sentence = negligibleSentence(comparison, comparison);
    } else if (comparison.enoughSamples) {
        comparison.sentence = fmt::format("{}: {}.", adviceFor(comparison), reasonFor(comparison));
    } else {
        comparison.sentence =
            fmt::format("Too few calls to say: {} has {} as a graph and {} eagerly, and a verdict needs {} of each.",
                        comparison.name, support::countOf(graph.steady.count, "warm call"),
                        support::formatCount(eager.steady.count), minimumSamples);
    }
}

} // namespace

std::string formatRatio(double ratio) {
    return fmt::format("{:.{}f}×", ratio, ratio < 0.1 ? 3 : ratio < 2 ? 2 : ratio < 20 ? 1 : 0);
}

std::string negligibleSentence(const FunctionComparison& comparison, const Contest& contest) {
    const ModeTimes& challenger = comparison.times(contest.challenger);
    return fmt::format(
        "It does not matter: {} takes {} a call {} and {} {}, and with warm-up its {} differ by only {} in all.",
        comparison.name, support::formatDuration(challenger.perCallNs), mannerOf(contest.challenger),
        support::formatDuration(comparison.times(contest.baseline).perCallNs), mannerOf(contest.baseline),
        support::countOf(challenger.calls, "call"), support::formatDuration(contest.negligibleNs.value_or(0)));
}

void reachVerdict(FunctionComparison& comparison, bool wasCutShort) {
    summarizeModes(comparison);
    if (comparison.ranIn(Mode::Graph) && comparison.ranIn(Mode::Eager))
        setGraphAgainstEager(comparison, wasCutShort);
    if (comparison.xla)
        reachXlaVerdict(comparison, *comparison.xla, wasCutShort);
}

} // namespace tfscope::analysis
