#include "analysis/timing/contest.h"

#include "analysis/timing/verdict.h"

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

/// When the slow calls are this much slower than the median in every mode, the calls do unequal work.
constexpr double unequalWork = 4;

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

double lateWarmUpNs(const ModeTimes& times) {
    if (std::ssize(times.warmUp) < retracingFrom || times.calls == 0)
        return 0;
    const int64_t half = times.calls / 2;
    double extraNs = 0;
    for (const WarmUpCall& call : times.warmUp)
        extraNs += call.number > half ? std::max(0.0, call.ns - times.perCallNs) : 0;
    return extraNs / static_cast<double>(times.calls - half);
}

/// The numbers of calls between which both curves are straight.
std::vector<int64_t> cornersOf(const ModeTimes& challenger, const ModeTimes& baseline) {
    std::vector<int64_t> corners{0, challenger.calls};
    for (const ModeTimes* times : {&challenger, &baseline})
        for (const WarmUpCall& call : times->warmUp)
            corners.insert(corners.end(), {call.number - 1, call.number});
    std::sort(corners.begin(), corners.end());
    corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
    return corners;
}

void findBreakEven(Contest& contest, const ModeTimes& challenger, const ModeTimes& baseline) {
    const CumulativeTime challengerTotal(challenger, contest.retracingNs);
    const CumulativeTime baselineTotal(baseline, lateWarmUpNs(baseline));
    std::vector<int64_t> corners = cornersOf(challenger, baseline);
    const double savedNs = baseline.perCallNs - challenger.perCallNs;
    const double laterSavedNs = savedNs - contest.retracingNs + lateWarmUpNs(baseline);
    if (savedNs > 0 && laterSavedNs > 0) {
        // It gains on a straight stretch, so the last crossing follows the last corner at which it is behind.
        contest.breakEvenCalls = 1;
        for (const int64_t corner : corners) {
            const double behindNs = challengerTotal.at(corner) - baselineTotal.at(corner);
            const double gainNs = corner < challenger.calls ? savedNs : laterSavedNs;
            if (behindNs > 0)
                contest.breakEvenCalls = corner + static_cast<int64_t>(std::min(std::ceil(behindNs / gainNs), 1e15));
        }
        corners.push_back(std::max(corners.back(), *contest.breakEvenCalls * 3 / 2 + 1));
    }
    for (const int64_t calls : corners)
        contest.cumulative.push_back({calls, challengerTotal.at(calls), baselineTotal.at(calls)});
}

/// A trace or a compilation is measured once, and can take a quarter more or less on another run.
std::optional<double> negligibleStake(const ModeTimes& challenger, const ModeTimes& baseline) {
    constexpr double negligibleNs = 10e6;
    const double stakeNs =
        std::abs(CumulativeTime(challenger, 0).at(challenger.calls) - CumulativeTime(baseline, 0).at(challenger.calls));
    const double onceNs = challenger.warmUp.empty() ? 0 : challenger.warmUp.front().ns - challenger.perCallNs;
    return stakeNs < std::max(negligibleNs, onceNs / 4) ? std::optional(stakeNs) : std::nullopt;
}

/// Baseline over challenger, with a cost added to each call of either.
Interval ratioInterval(const Contest& contest, const ModeTimes& challenger, double challengerExtraNs,
                       const ModeTimes& baseline, double baselineExtraNs, Center center) {
    const auto ratio = [&](double baselineNs, double challengerNs) {
        return (baselineNs + baselineExtraNs) / std::max(1.0, challengerNs + challengerExtraNs);
    };
    const std::vector<double> below = resampleCenter(challenger.samples, center, 1);
    std::vector<double> ratios = resampleCenter(baseline.samples, center, 2);
    for (size_t i = 0; i < ratios.size(); ++i)
        ratios[i] = ratio(ratios[i], below[i]);
    const Interval measured = confidenceInterval(std::move(ratios));
    if (!contest.levelSpeedup)
        return measured;
    const double level = ratio(*contest.levelSpeedup * challenger.perCallNs, challenger.perCallNs);
    return {std::min(measured.low, level), std::max(measured.high, level)};
}

} // namespace

void summarizeModes(FunctionComparison& comparison) {
    bool unequal = !comparison.modes.empty();
    for (const Mode mode : comparison.modes) {
        ModeTimes& times = comparison.times(mode);
        times.steady = summarize(times.samples);
        unequal = unequal && times.steady.p95 > unequalWork * times.steady.median;
    }
    comparison.center = unequal ? Center::Mean : Center::Median;
    for (const Mode mode : comparison.modes)
        comparison.times(mode).perCallNs = centerOf(comparison.times(mode).samples, comparison.center);
}

std::optional<double> speedupAtOneSpeed(const FunctionComparison& comparison) {
    constexpr double leastShare = 0.5;
    constexpr double widestDrift = 2;
    const ModeTimes& graph = comparison.graph;
    const ModeTimes& eager = comparison.eager;
    // Replays take turns, so they share the machine's ups and downs.
    if (comparison.replayed || graph.compilations > 0 || graph.perCallNs <= 0 || graph.heavyOps != eager.heavyOps ||
        std::min(graph.heavyShare, eager.heavyShare) < leastShare)
        return std::nullopt;
    const double level = graph.heavyShare * (1 - comparison.dispatchNs / graph.perCallNs) / eager.heavyShare;
    const double measured = eager.perCallNs / graph.perCallNs;
    return measured < widestDrift * level && level < widestDrift * measured ? std::optional(level) : std::nullopt;
}

Verdict decide(Contest& contest, const ModeTimes& challenger, const ModeTimes& baseline, Center center,
               bool wasCutShort) {
    if (challenger.perCallNs > 0)
        contest.speedup = baseline.perCallNs / challenger.perCallNs;
    contest.enoughSamples = std::min(challenger.steady.count, baseline.steady.count) >= minimumSamples;
    if (!contest.enoughSamples)
        return Verdict::Tie;

    contest.speedupInterval = ratioInterval(contest, challenger, 0, baseline, 0, center);
    contest.retracingNs = lateWarmUpNs(challenger);
    findBreakEven(contest, challenger, baseline);
    if (!wasCutShort && (contest.negligibleNs = negligibleStake(challenger, baseline)))
        return Verdict::Tie;
    const auto extraNs = [&](const ModeTimes& times) {
        return wasCutShort ? lateWarmUpNs(times) : warmUpPerCallNs(times, challenger.calls);
    };
    const Interval overall =
        ratioInterval(contest, challenger, extraNs(challenger), baseline, extraNs(baseline), center);
    if (overall.low > clearMargin && contest.breakEvenCalls)
        return verdictFor(contest.challenger);
    return overall.high < 1 / clearMargin ? verdictFor(contest.baseline) : Verdict::Tie;
}

double warmUpPerCallNs(const ModeTimes& times, int64_t calls) {
    return CumulativeTime(times, 0).at(calls) / static_cast<double>(std::max<int64_t>(1, calls)) - times.perCallNs;
}

bool lostByRecompiling(const Contest& contest, Verdict verdict, const ModeTimes& challenger, const ModeTimes& baseline,
                       bool wasCutShort) {
    const bool goesOn = contest.retracingNs > 0 || 2 * challenger.compilations > challenger.calls;
    if (challenger.compilations < 2 || (wasCutShort && !goesOn))
        return false;
    const double totalNs = CumulativeTime(challenger, 0).at(challenger.calls);
    const double baselineNs = CumulativeTime(baseline, 0).at(challenger.calls);
    // When every call compiles there are no warm ones, and so no verdict on them, but the totals are plain enough.
    const bool lost = contest.enoughSamples ? verdict == verdictFor(contest.baseline)
                                            : challenger.compilations >= retracingFrom && totalNs > 2 * baselineNs;
    return lost && 2 * challenger.recompilingNs >= totalNs - baselineNs;
}

} // namespace tfscope::analysis
