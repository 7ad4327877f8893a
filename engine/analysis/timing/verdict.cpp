#include "analysis/timing/verdict.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

/// Two processes differ by about this much for no reason that an interval from within them can see.
constexpr double clearMargin = 1.1;
/// When the slow calls are this much slower than the median in both modes, the calls do unequal work.
constexpr double unequalWork = 4;
constexpr size_t retracingFrom = 5;

/// The time that the first n calls take: a warm call each, and what the warm-up calls took beyond that.
class CumulativeTime {
public:
    CumulativeTime(const ModeTimes& times, double laterExtraNs)
        : m_perCallNs(times.perCallNs), m_laterExtraNs(laterExtraNs), m_calls(times.calls) {
        double extraNs = 0;
        for (const WarmUpCall& call : times.warmUp) {
            extraNs += std::max(0.0, call.ns - times.perCallNs);
            m_extraUpTo[call.number] = extraNs;
        }
    }

    double at(int64_t calls) const {
        const auto after = m_extraUpTo.upper_bound(calls);
        const double extraNs = after == m_extraUpTo.begin() ? 0 : std::prev(after)->second;
        const auto projected = static_cast<double>(std::max<int64_t>(0, calls - m_calls));
        return static_cast<double>(calls) * m_perCallNs + extraNs + projected * m_laterExtraNs;
    }

private:
    double m_perCallNs;
    double m_laterExtraNs;
    int64_t m_calls;
    std::map<int64_t, double> m_extraUpTo;
};

double lateRetracingNs(const ModeTimes& graph) {
    if (graph.warmUp.size() < retracingFrom || graph.calls == 0)
        return 0;
    const int64_t half = graph.calls / 2;
    double extraNs = 0;
    for (const WarmUpCall& call : graph.warmUp)
        extraNs += call.number > half ? std::max(0.0, call.ns - graph.perCallNs) : 0;
    return extraNs / static_cast<double>(graph.calls - half);
}

/// The numbers of calls between which both curves are straight.
std::vector<int64_t> cornersOf(const FunctionComparison& comparison) {
    std::vector<int64_t> corners{0, comparison.graph.calls};
    for (const ModeTimes* times : {&comparison.graph, &comparison.eager})
        for (const WarmUpCall& call : times->warmUp)
            corners.insert(corners.end(), {call.number - 1, call.number});
    std::sort(corners.begin(), corners.end());
    corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
    return corners;
}

void findBreakEven(FunctionComparison& comparison) {
    const CumulativeTime graph(comparison.graph, comparison.retracingNs);
    const CumulativeTime eager(comparison.eager, 0);
    std::vector<int64_t> corners = cornersOf(comparison);
    const double savedNs = comparison.eager.perCallNs - comparison.graph.perCallNs;
    if (savedNs > comparison.retracingNs) {
        // The graph gains on a straight stretch, so the last crossing follows the last corner at which it is behind.
        comparison.breakEvenCalls = 1;
        for (const int64_t corner : corners) {
            const double behindNs = graph.at(corner) - eager.at(corner);
            const double gainNs = corner < comparison.graph.calls ? savedNs : savedNs - comparison.retracingNs;
            if (behindNs > 0)
                comparison.breakEvenCalls = corner + static_cast<int64_t>(std::min(std::ceil(behindNs / gainNs), 1e15));
        }
        corners.push_back(std::max(corners.back(), *comparison.breakEvenCalls * 3 / 2 + 1));
    }
    for (const int64_t calls : corners)
        comparison.cumulative.push_back({calls, graph.at(calls), eager.at(calls)});
}

/// Eager over graph, with a cost added to each call of either mode.
Interval ratioInterval(const FunctionComparison& comparison, double graphExtraNs, double eagerExtraNs) {
    const std::vector<double> graph = resampleCenter(comparison.graph.samples, comparison.center, 1);
    std::vector<double> ratios = resampleCenter(comparison.eager.samples, comparison.center, 2);
    for (size_t i = 0; i < ratios.size(); ++i)
        ratios[i] = (ratios[i] + eagerExtraNs) / std::max(1.0, graph[i] + graphExtraNs);
    return confidenceInterval(std::move(ratios));
}

double warmUpPerCallNs(const ModeTimes& times, int64_t calls) {
    return CumulativeTime(times, 0).at(calls) / static_cast<double>(std::max<int64_t>(1, calls)) - times.perCallNs;
}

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
    const std::string breakEven = support::countOf(comparison.breakEvenCalls.value_or(0), "call");
    if (comparison.verdict == Verdict::Graph)
        return fmt::format("{} is {} faster as a graph ({} a call against {}), which pays for its tracing after {}",
                           name, formatRatio(comparison.speedup), support::formatDuration(comparison.graph.perCallNs),
                           support::formatDuration(comparison.eager.perCallNs), breakEven);
    if (comparison.traces >= static_cast<int64_t>(retracingFrom) && !comparison.breakEvenCalls &&
        (comparison.retracingNs > 0 || comparison.traces >= comparison.graph.calls) &&
        comparison.verdict == Verdict::Eager)
        return fmt::format("with its {} in {}, {} takes {} a call as a graph and {} eagerly",
                           support::countOf(comparison.traces, "trace"), calls, name,
                           support::formatDuration(comparison.graph.perCallNs +
                                                   warmUpPerCallNs(comparison.graph, comparison.graph.calls)),
                           support::formatDuration(comparison.eager.perCallNs));
    if (comparison.breakEvenCalls && comparison.speedupInterval.low > clearMargin)
        return fmt::format("{} takes {}, but tracing pays off only after {} and this run made {}", name, perCall,
                           breakEven, support::formatCount(comparison.graph.calls));
    if (comparison.speedupInterval.high < 1 / clearMargin)
        return fmt::format("{} is {} faster eagerly ({} a call against {})", name, formatRatio(1 / comparison.speedup),
                           support::formatDuration(comparison.eager.perCallNs),
                           support::formatDuration(comparison.graph.perCallNs));
    return fmt::format("{} takes {}, and tracing it took {}", name, perCall,
                       support::formatDuration(comparison.tracingNs));
}

} // namespace

std::string_view verdictName(Verdict verdict) {
    return verdict == Verdict::Graph ? "graph" : verdict == Verdict::Eager ? "eager" : "tie";
}

std::string formatRatio(double ratio) {
    return fmt::format("{:.{}f}×", ratio, ratio < 0.1 ? 3 : ratio < 2 ? 2 : ratio < 20 ? 1 : 0);
}

void reachVerdict(FunctionComparison& comparison, bool wasCutShort) {
    ModeTimes& graph = comparison.graph;
    ModeTimes& eager = comparison.eager;
    graph.steady = summarize(graph.samples);
    eager.steady = summarize(eager.samples);
    const auto unequal = [](const Distribution& times) { return times.p95 > unequalWork * times.median; };
    comparison.center = unequal(graph.steady) && unequal(eager.steady) ? Center::Mean : Center::Median;
    graph.perCallNs = centerOf(graph.samples, comparison.center);
    eager.perCallNs = centerOf(eager.samples, comparison.center);
    if (graph.perCallNs > 0)
        comparison.speedup = eager.perCallNs / graph.perCallNs;

    comparison.enoughSamples = std::min(graph.steady.count, eager.steady.count) >= minimumSamples;
    if (!comparison.enoughSamples) {
        comparison.verdict = Verdict::Tie;
        comparison.sentence =
            fmt::format("Too few calls to say: {} has {} as a graph and {} eagerly, and a verdict needs {} of each.",
                        comparison.name, support::countOf(graph.steady.count, "warm call"),
                        support::formatCount(eager.steady.count), minimumSamples);
        return;
    }

    comparison.speedupInterval = ratioInterval(comparison, 0, 0);
    comparison.retracingNs = lateRetracingNs(graph);
    findBreakEven(comparison);
    const Interval overall = wasCutShort ? ratioInterval(comparison, comparison.retracingNs, 0)
                                         : ratioInterval(comparison, warmUpPerCallNs(graph, graph.calls),
                                                         warmUpPerCallNs(eager, graph.calls));
    if (overall.low > clearMargin && comparison.breakEvenCalls)
        comparison.verdict = Verdict::Graph;
    else
        comparison.verdict = overall.high < 1 / clearMargin ? Verdict::Eager : Verdict::Tie;
    comparison.sentence = fmt::format("{}: {}.", adviceFor(comparison), reasonFor(comparison));
}

} // namespace tfscope::analysis
