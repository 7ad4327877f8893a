#include "report/timing_tables.h"

#include "analysis/timing/verdict.h"
#include "report/charts/chart.h"
#include "session/error_text.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::report {
namespace {

using analysis::FunctionComparison;
using analysis::ModeTimes;

std::string durationOrDash(double ns) {
    return ns > 0 ? support::formatDuration(ns) : "–";
}

/// An exception's text, on one line.
std::string gistOf(std::string_view message) {
    constexpr size_t longest = 600;
    std::string gist;
    for (const char character : session::ownWordsOf(message)) {
        const bool space = character == ' ' || character == '\n';
        if (gist.size() >= longest && space)
            return gist + " …";
        if (!space || (!gist.empty() && gist.back() != ' '))
            gist += space ? ' ' : character;
    }
    return gist;
}

} // namespace

std::vector<Tile> headlineFigures(const FunctionComparison& function) {
    if (!function.enoughSamples)
        return {};
    const analysis::Interval& interval = function.speedupInterval;
    return {
        {support::formatDuration(function.graph.perCallNs), "a call, as a graph"},
        {support::formatDuration(function.eager.perCallNs), "a call, eagerly"},
        {analysis::formatRatio(function.speedup),
         fmt::format("speed-up (95%: {} to {})", analysis::formatRatio(interval.low),
                     analysis::formatRatio(interval.high))},
        {function.breakEvenCalls ? support::countOf(*function.breakEvenCalls, "call") : "Never",
         fmt::format("{} (the run made {})", function.breakEvenCalls ? "to break even" : "breaks even",
                     support::formatCount(function.graph.calls))},
    };
}

TextRows modeRows(const FunctionComparison& function) {
    TextRows rows{{"Call times", "Graph", "Eager"}};
    const auto add = [&](std::string title, auto textOf) {
        rows.push_back({std::move(title), textOf(function.graph), textOf(function.eager)});
    };
    add("Calls", [](const ModeTimes& times) { return support::formatCount(times.calls); });
    add(function.replayed ? "Replayed calls" : "Calls that count",
        [](const ModeTimes& times) { return support::formatCount(times.steady.count); });
    add("Median", [](const ModeTimes& times) { return durationOrDash(times.steady.median); });
    add("Mean", [](const ModeTimes& times) { return durationOrDash(times.steady.mean); });
    add("95th percentile", [](const ModeTimes& times) { return durationOrDash(times.steady.p95); });
    add("First call",
        [](const ModeTimes& times) { return durationOrDash(times.warmUp.empty() ? 0 : times.warmUp[0].ns); });
    if (function.graph.timedCall || function.eager.timedCall)
        add("CPU time in ops", [](const ModeTimes& times) { return durationOrDash(times.cpuOpsNs); });
    if (function.graph.gpuOpsNs > 0 || function.eager.gpuOpsNs > 0)
        add("GPU time in ops", [](const ModeTimes& times) { return durationOrDash(times.gpuOpsNs); });
    return rows;
}

TextRows savedRows(const FunctionComparison& function) {
    TextRows rows{{"The graph saved", ""}};
    if (function.eager.timedCall)
        rows.push_back({"Python between ops", durationOrDash(function.eager.betweenOpsNs)});
    if (const auto& ops = function.optimized) {
        for (const auto& [title, count] :
             {std::pair{"Pruned ops", ops->pruned}, {"Folded ops", ops->folded}, {"Fused ops", ops->fused}})
            rows.push_back(
                {title, fmt::format("{} of {}", support::formatCount(count), support::formatCount(ops->traced))});
    } else {
        rows.push_back({"Pruned, folded and fused ops", "not reported"});
    }
    return rows;
}

TextRows costRows(const FunctionComparison& function) {
    TextRows rows{{"The graph cost", ""}};
    rows.push_back({"Tracing, " + support::countOf(function.traces, "trace"), durationOrDash(function.tracingNs)});
    if (function.retracingNs > 0)
        rows.push_back({"Retracing, a call", durationOrDash(function.retracingNs)});
    if (function.dispatchNs > 0)
        rows.push_back({"Dispatch, a call", durationOrDash(function.dispatchNs)});
    if (function.graph.timedCall)
        rows.push_back({"Runtime between ops", durationOrDash(function.graph.betweenOpsNs)});
    return rows;
}

std::vector<std::string> remarksOn(const FunctionComparison& function) {
    std::vector<std::string> remarks;
    if (function.results == analysis::ResultCheck::Differ)
        remarks.push_back(fmt::format("Warning: {}{}{} A Python value or effect that tracing froze is the usual cause.",
                                      function.resultsText, function.resultsDetail.empty() ? "" : " ",
                                      function.resultsDetail));
    else if (!function.resultsText.empty())
        remarks.push_back(function.resultsText);
    if (!function.traceError.empty())
        remarks.push_back(gistOf(function.traceError));
    remarks.insert(remarks.end(), function.notes.begin(), function.notes.end());
    return remarks;
}

std::vector<std::string> remarksOn(const analysis::Comparison& comparison) {
    std::vector<std::string> remarks = comparison.notes;
    if (!comparison.eagerError.empty() && !remarks.empty())
        remarks.insert(remarks.begin() + 1, "The eager run's error: " + gistOf(comparison.eagerError));
    return remarks;
}

TextRows breakdownRows(const session::Run& run, const analysis::Breakdown& breakdown, size_t limit) {
    TextRows rows{{"Activity", "Function", "Line", "Count", "Time", "Share"}};
    for (const analysis::BreakdownEntry& entry : breakdown.entries) {
        if (rows.size() > limit)
            break;
        const bool unplaced = entry.activity == analysis::Activity::Python;
        rows.push_back({std::string(activityTitle(entry.activity)), entry.function,
                        entry.line ? run.place(entry.file, entry.line)
                        : unplaced ? "start-up, exit and the rest"
                                   : "",
                        entry.count ? support::formatCount(entry.count) : "",
                        (entry.sampled ? "≈ " : "") + support::formatDuration(entry.ns),
                        support::formatShare(entry.ns / std::max(1.0, breakdown.wallNs))});
    }
    return rows;
}

std::string breakdownCaveat(const analysis::Breakdown& breakdown) {
    std::string text;
    if (std::ranges::any_of(breakdown.entries, &analysis::BreakdownEntry::sampled))
        text = "Times marked ≈ are estimated from samples.";
    if (breakdown.total() > 1.02 * breakdown.wallNs)
        text += fmt::format("{}Threads worked side by side, so the shares add up to more than 100%.",
                            text.empty() ? "" : " ");
    return text;
}

} // namespace tfscope::report
