#include "report/charts/timing_charts.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

using analysis::Activity;
using analysis::CumulativePoint;
using analysis::Mode;
using analysis::ModeTimes;

constexpr double histogramRow = 94;
constexpr double axisHeight = 22;

/// The two charts stand side by side, and are as high as a histogram for each mode.
double plotHeight(const analysis::FunctionComparison& function) {
    return histogramRow * static_cast<double>(function.modes.size());
}

void addHistogram(Chart& chart, const Scale& scale, const ModeTimes& times, std::string_view mode, Colour ink,
                  double top) {
    constexpr double binWidth = 4;
    const double baseline = top + 68;
    std::vector<int64_t> bins(static_cast<size_t>((scale.to - scale.from) / binWidth) + 1);
    for (const double ns : times.samples)
        ++bins.at(std::min(bins.size() - 1, static_cast<size_t>((scale(ns) - scale.from) / binWidth)));
    const auto tallest = static_cast<double>(std::ranges::max(bins));
    for (size_t bin = 0; bin < bins.size(); ++bin) {
        if (bins[bin] == 0)
            continue;
        const double barHeight = std::max(1.5, 46 * static_cast<double>(bins[bin]) / tallest);
        chart.box(scale.from + static_cast<double>(bin) * binWidth, baseline - barHeight, binWidth - 0.6, barHeight,
                  ink, support::countOf(bins[bin], "call"));
    }
    chart.line({{scale.from, baseline}, {scale.to, baseline}}, Colour::Other);
    chart.label({0, baseline - 14}, std::string(mode), ink).bold = true;
    if (!times.samples.empty()) {
        const double x = scale(times.steady.median);
        chart.line({{x, top + 18}, {x, baseline + 3}}, Colour::Text);
        chart.label({std::clamp(x, scale.from + 50, std::max(scale.from + 50, chart.width - 55)), top + 10},
                    "median " + support::formatDuration(times.steady.median), Colour::Text, Anchor::Middle);
    }

    chart.label({0, baseline + 12}, "warm-up");
    std::map<int, double> ringsByPixel;
    for (const analysis::WarmUpCall& call : times.warmUp)
        if (ringsByPixel.emplace(static_cast<int>(scale(call.ns) / 3), call.ns).second)
            chart.ring({scale(call.ns), baseline + 12}, ink,
                       fmt::format("Call {}: {}", call.number, support::formatDuration(call.ns)));
}

CumulativePoint pointAt(const std::vector<CumulativePoint>& points, int64_t calls) {
    const auto after = std::ranges::lower_bound(points, calls, {}, &CumulativePoint::calls);
    if (after == points.begin() || after == points.end())
        return after == points.end() ? points.back() : *after;
    const CumulativePoint& before = *std::prev(after);
    const double part = static_cast<double>(calls - before.calls) / static_cast<double>(after->calls - before.calls);
    return {calls, before.challengerNs + part * (after->challengerNs - before.challengerNs),
            before.baselineNs + part * (after->baselineNs - before.baselineNs)};
}

} // namespace

Colour inkOf(Activity activity) {
    constexpr std::array byActivity{Colour::Other, Colour::Tracing, Colour::Compiling, Colour::Dispatch, Colour::Graph,
                                    Colour::Input, Colour::Eager,   Colour::Muted,     Colour::Input,    Colour::Other};
    return byActivity.at(static_cast<size_t>(activity));
}

Colour inkOf(analysis::Verdict verdict) {
    constexpr std::array byVerdict{Colour::Graph, Colour::Eager, Colour::Muted, Colour::Compiling, Colour::Warning};
    return byVerdict.at(static_cast<size_t>(verdict));
}

Chart breakdownChart(const analysis::Breakdown& breakdown, double width) {
    constexpr double rowHeight = 23;
    Chart chart{.width = width, .description = "Where the run's time went"};
    const Scale scale{0, std::max({1.0, breakdown.wallNs, breakdown.total()}), 0, std::max(20.0, width - 250)};
    for (const Activity activity : analysis::allActivities) {
        const double ns = breakdown.total(activity);
        if (ns <= 0)
            continue;
        const double middle = chart.height + rowHeight / 2;
        chart.label({0, middle}, std::string(activityTitle(activity)), Colour::Text);
        chart.box(125, middle - 7, scale.to, 14, Colour::Raised).item = static_cast<int>(activity);
        chart.box(125, middle - 7, std::max(1.5, scale(ns)), 14, inkOf(activity)).item = static_cast<int>(activity);
        chart.label({width - 52, middle}, support::formatDuration(ns), Colour::Text, Anchor::End);
        chart.label({width - 1, middle}, support::formatShare(ns / std::max(1.0, breakdown.wallNs)), Colour::Muted,
                    Anchor::End);
        chart.height += rowHeight;
    }
    return chart;
}

Chart distributionChart(const analysis::FunctionComparison& function, double width) {
    Chart chart{width, plotHeight(function) + axisHeight, "The distribution of call times in each mode"};
    std::vector<double> extremes;
    for (const Mode mode : function.modes) {
        const ModeTimes* times = &function.times(mode);
        if (!times->samples.empty())
            extremes.insert(extremes.end(), {times->steady.min, times->steady.max});
        for (const analysis::WarmUpCall& call : times->warmUp)
            extremes.push_back(call.ns);
    }
    if (extremes.empty())
        return chart;
    const auto [low, high] = std::ranges::minmax(extremes);
    const Scale scale{std::max(1.0, low) / 1.3, std::max(1.0, high) * 1.3, 64, std::max(100.0, width - 8), true};
    addTimeAxis(chart, scale, 0, plotHeight(function));
    double top = 0;
    for (const Mode mode : function.modes) {
        addHistogram(chart, scale, function.times(mode), modeTitle(mode), inkOf(verdictFor(mode)), top);
        top += histogramRow;
    }
    return chart;
}

Chart cumulativeChart(const analysis::FunctionComparison& function, double width) {
    Chart chart{width, plotHeight(function) + axisHeight, "Total time against the number of calls, in each mode"};
    const analysis::Contest& contest = function.leading();
    const std::vector<CumulativePoint>& points = contest.cumulative;
    if (points.empty())
        return chart;
    // Far past the crossing the two lines only drift apart, and the crossing would shrink into the corner.
    const int64_t lastCall =
        std::min(points.back().calls, std::max<int64_t>(6, 4 * contest.breakEvenCalls.value_or(points.back().calls)));
    const CumulativePoint last = pointAt(points, lastCall);
    const Scale x{0, static_cast<double>(lastCall), 58, std::max(100.0, width - 48)};
    const Scale y{0, std::max({1.0, last.challengerNs, last.baselineNs}), plotHeight(function), 22};
    for (const double tick : y.ticks(34)) {
        chart.line({{x.from, y(tick)}, {x.to, y(tick)}}, Colour::Border).opacity = 0.7;
        chart.label({x.from - 7, y(tick)}, tickText(tick), Colour::Muted, Anchor::End);
    }
    for (const double tick : x.ticks(64))
        if (x(tick) < x.to - 14)
            chart.label({x(tick), y.from + 11}, support::formatCount(static_cast<int64_t>(tick)), Colour::Muted,
                        Anchor::Middle);
    chart.label({width - 1, y.from + 11}, "calls", Colour::Muted, Anchor::End);

    const int64_t measured = std::min(lastCall, function.times(contest.challenger).calls);
    const double gap = y(last.challengerNs) - y(last.baselineNs);
    const double apart = std::max(0.0, 14 - std::abs(gap)) / 2 * (gap < 0 ? -1 : 1);
    for (const Mode mode : {contest.challenger, contest.baseline}) {
        const bool challenger = mode == contest.challenger;
        const auto place = [&](const CumulativePoint& point) {
            return Point{x(static_cast<double>(point.calls)), y(challenger ? point.challengerNs : point.baselineNs)};
        };
        std::vector<Point> path;
        for (const CumulativePoint& point : points)
            if (point.calls < measured && (path.size() < 2 || place(point).x - path.back().x >= 0.5))
                path.push_back(place(point));
        path.push_back(place(pointAt(points, measured)));
        const Colour ink = inkOf(verdictFor(mode));
        if (measured < lastCall)
            chart.line({path.back(), place(last)}, ink, 2).dashed = true;
        chart.line(std::move(path), ink, 2);
        chart
            .label({x.to + 6, std::min(y.from - 4, place(last).y + (challenger ? apart : -apart))},
                   std::string(modeTitle(mode)), ink)
            .bold = true;
    }

    if (!contest.breakEvenCalls) {
        chart.label({x.from, 8},
                    contest.challenger == Mode::Xla ? "XLA never catches up" : "The graph never catches up",
                    Colour::Text);
        return chart;
    }
    const CumulativePoint even = pointAt(points, *contest.breakEvenCalls);
    const Point crossing{x(static_cast<double>(even.calls)), y(even.challengerNs)};
    const std::string text = "Break-even at " + support::countOf(even.calls, "call");
    const double half = static_cast<double>(text.size()) * Chart::characterWidth / 2;
    chart.line({{crossing.x, 17}, {crossing.x, y.from}}, Colour::Muted).dashed = true;
    chart.ring(crossing, Colour::Text, text);
    chart.label({std::max(half, std::min(crossing.x, width - half)), 8}, text, Colour::Text, Anchor::Middle);
    return chart;
}

} // namespace tfscope::report
