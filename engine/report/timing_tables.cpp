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
using analysis::Mode;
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

TextRows modeRows(const FunctionComparison& function) {
    TextRows rows{{"Call times"}};
    for (const Mode mode : function.modes)
        rows[0].emplace_back(modeTitle(mode));
    const auto add = [&](std::string title, auto textOf) {
        rows.push_back({std::move(title)});
        for (const Mode mode : function.modes)
            rows.back().push_back(textOf(function.times(mode)));
    };
    const auto any = [&](auto has) {
        return std::ranges::any_of(function.modes, [&](Mode mode) { return function.times(mode).*has > 0; });
    };
    add("Calls", [](const ModeTimes& times) { return support::formatCount(times.calls); });
    add(function.replayed ? "Calls or replays that count" : "Calls that count",
        [](const ModeTimes& times) { return support::formatCount(times.steady.count); });
    add("Median", [](const ModeTimes& times) { return durationOrDash(times.steady.median); });
    add("Mean", [](const ModeTimes& times) { return durationOrDash(times.steady.mean); });
    add("95th percentile", [](const ModeTimes& times) { return durationOrDash(times.steady.p95); });
    add("First call",
        [](const ModeTimes& times) { return durationOrDash(times.warmUp.empty() ? 0 : times.warmUp[0].ns); });
    if (any(&ModeTimes::compilations)) {
        add("Compilations", [](const ModeTimes& times) { return support::formatCount(times.compilations); });
        add("Compiling", [](const ModeTimes& times) { return durationOrDash(times.compileNs); });
    }
    if (any(&ModeTimes::timedCall))
        add("CPU time in ops", [](const ModeTimes& times) { return durationOrDash(times.cpuOpsNs); });
    if (any(&ModeTimes::gpuOpsNs))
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
        rows.push_back({function.graph.compilations > 1 ? "Recompiling, a call" : "Retracing, a call",
                        durationOrDash(function.retracingNs)});
    if (function.dispatchNs > 0)
        rows.push_back({"Dispatch, a call", durationOrDash(function.dispatchNs)});
    if (function.graph.timedCall)
        rows.push_back({"Runtime between ops", durationOrDash(function.graph.betweenOpsNs)});
    return rows;
}

void addResultRemark(const analysis::Contest& contest, std::vector<std::string>& remarks) {
    std::string remark = contest.resultsText;
    if (contest.results == analysis::ResultCheck::Differ) {
        remark = "Warning: " + remark + (contest.resultsDetail.empty() ? "" : " " + contest.resultsDetail);
        if (contest.challenger == Mode::Graph)
            remark += " A Python value or effect that tracing froze is the usual cause.";
    }
    if (!remark.empty() && std::ranges::count(remarks, remark) == 0)
        remarks.push_back(std::move(remark));
}

} // namespace

std::vector<Tile> headlineFigures(const FunctionComparison& function) {
    const analysis::Contest& contest = function.leading();
    const ModeTimes& challenger = function.times(contest.challenger);
    if (!contest.enoughSamples && challenger.compilations == 0)
        return {};
    std::vector<Tile> tiles;
    for (const Mode mode : function.modes)
        if (const ModeTimes& times = function.times(mode); times.steady.count >= analysis::minimumSamples)
            tiles.push_back({support::formatDuration(times.perCallNs), fmt::format("a call, {}", mannerOf(mode))});
    if (contest.enoughSamples)
        tiles.push_back({analysis::formatRatio(contest.speedup),
                         fmt::format("{} (95%: {} to {})",
                                     contest.challenger == Mode::Xla
                                         ? fmt::format("XLA's speed-up over {}", modeName(contest.baseline))
                                         : "speed-up",
                                     analysis::formatRatio(contest.speedupInterval.low),
                                     analysis::formatRatio(contest.speedupInterval.high))});
    if (challenger.compilations > 0)
        tiles.push_back({support::formatDuration(challenger.compileNs),
                         "for " + support::countOf(challenger.compilations, "compilation")});
    if (contest.enoughSamples)
        tiles.push_back({contest.breakEvenCalls ? support::countOf(*contest.breakEvenCalls, "call") : "Never",
                         fmt::format("{} (the run made {})", contest.breakEvenCalls ? "to break even" : "breaks even",
                                     support::formatCount(challenger.calls))});
    return tiles;
}

std::vector<TextRows> detailTables(const FunctionComparison& function) {
    if (function.graph.calls == 0 && function.underXla.calls == 0)
        return {};
    if (!function.ranIn(Mode::Graph) || !function.ranIn(Mode::Eager))
        return {modeRows(function)};
    return {modeRows(function), savedRows(function), costRows(function)};
}

std::string alignmentOf(const TextRows& table) {
    return "l" + std::string(table.at(0).size() - 1, 'r');
}

std::vector<std::string> remarksOn(const FunctionComparison& function) {
    std::vector<std::string> remarks;
    if (function.xla) {
        addResultRemark(*function.xla, remarks);
        if (function.xla->refusal && !function.xla->refusal->message.empty())
            remarks.push_back("XLA's error: " + gistOf(function.xla->refusal->message));
    }
    addResultRemark(function, remarks);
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
        rows.push_back({std::string(activityTitle(entry.activity)),
                        entry.owner ? run.function(entry.owner).title() : entry.function,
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
