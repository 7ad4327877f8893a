#include "report/charts/step_charts.h"

#include "report/charts/timing_charts.h"
#include "report/step_tables.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

constexpr double valueAxisWidth = 58;

template <class Spell>
void addValueAxis(Chart& chart, const Scale& scale, Spell spell) {
    for (const double tick : scale.ticks(26)) {
        chart.line({{valueAxisWidth, scale(tick)}, {chart.width, scale(tick)}}, Colour::Border).opacity = 0.7;
        chart.label({valueAxisWidth - 6, scale(tick)}, spell(tick), Colour::Muted, Anchor::End);
    }
}

} // namespace

Chart stepsChart(const analysis::FunctionSteps& steps, double width) {
    Chart chart{width, 150, "The time of each call over the run"};
    if (steps.stretches.empty())
        return chart;
    Scale times{steps.firstNs, steps.firstNs, chart.height - 24, 10, true};
    for (const auto& [typical, slowest] : steps.stretches) {
        times.low = std::max(1.0, std::min(times.low, typical.ns * 0.8));
        times.high = std::max(times.high, slowest.ns * 1.2);
    }
    const Scale numbers{1, static_cast<double>(std::max<int64_t>(2, steps.calls)), valueAxisWidth + 8, width - 8};
    addValueAxis(chart, times, tickText);
    for (const double tick : numbers.ticks(70)) {
        chart.label({numbers(tick), chart.height - 9}, support::formatCount(static_cast<int64_t>(tick)), Colour::Muted,
                    numbers(tick) > width - 28 ? Anchor::End : Anchor::Middle);
    }
    chart.label({valueAxisWidth - 6, chart.height - 9}, "call", Colour::Muted, Anchor::End);

    const auto pointOf = [&](const analysis::CallTime& call) {
        return Point{numbers(static_cast<double>(call.number)), times(call.ns)};
    };
    std::vector<Point> path;
    for (const auto& [typical, slowest] : steps.stretches) {
        if (!typical.warmUp)
            path.push_back(pointOf(typical));
    }
    if (path.size() > 1)
        chart.line(std::move(path), Colour::Graph, 1.5);
    for (int index = 0; index < std::ssize(steps.stretches); ++index) {
        const analysis::CallTime& call = steps.stretches[index].second;
        if (call.warmUp || std::ranges::count(steps.slowest, call.id, &analysis::CallTime::id) > 0) {
            chart
                .ring(pointOf(call), call.warmUp ? Colour::Tracing : Colour::Graph,
                      fmt::format("Call {}: {}{}", call.number, support::formatDuration(call.ns),
                                  call.warmUp ? ", warm-up" : ""))
                .item = index;
        }
    }
    return chart;
}

Chart sharesChart(const std::vector<analysis::StepShare>& shares, double width) {
    constexpr double pitch = 21;
    constexpr double figuresWidth = 112;
    Chart chart{width, pitch * static_cast<double>(shares.size()), shares.empty() ? "" : sharesText(shares)};
    const double titleWidth = std::min(205.0, 0.45 * width);
    double allNs = 0;
    for (const analysis::StepShare& share : shares)
        allNs += share.ns;
    for (int index = 0; index < std::ssize(shares); ++index) {
        const analysis::StepShare& share = shares[index];
        const double middle = pitch * (index + 0.5);
        const double length = std::max(1.5, (width - titleWidth - figuresWidth) * share.ns / allNs);
        // The whole row answers to a click, however short its bar.
        Shape& row = chart.box(0, middle - pitch / 2, width, pitch, Colour::Base, share.title);
        row.opacity = 0;
        row.item = index;
        chart.label({0, middle}, elided(share.title, titleWidth), Colour::Text);
        chart.box(titleWidth, middle - 6, length, 12, inkOf(share.activity), share.title).item = index;
        chart.label({width - 44, middle}, (share.sampled ? "≈ " : "") + support::formatDuration(share.ns), Colour::Text,
                    Anchor::End);
        chart.label({width, middle}, support::formatShare(share.ns / allNs), Colour::Muted, Anchor::End);
    }
    return chart;
}

Chart rooflineChart(const analysis::ModelStep& step, const facts::Peak& peak, double width) {
    constexpr size_t labelled = 6;
    Chart chart{width, 230, "Each layer's forward FLOP/s against its FLOPs for each byte, under the machine's peak"};
    const double ridge = peak.flops / peak.bytesPerSecond;
    Scale intensities{ridge / 4, ridge * 4, valueAxisWidth + 8, width - 8, true};
    Scale rates{peak.flops / 10, peak.flops * 2, chart.height - 26, 8, true};
    std::vector<const analysis::LayerRow*> rows = step.dearest(step.layers.size());
    std::erase_if(rows, [](const auto* row) { return !row->own.flopsPerSecond() || row->own.productBytes <= 0; });
    const auto figuresOf = [](const analysis::LayerRow* row) {
        return std::pair(row->own.flops / row->own.productBytes, row->own.flopsPerSecond().value_or(0));
    };
    for (const analysis::LayerRow* row : rows) {
        const auto [intensity, rate] = figuresOf(row);
        intensities.low = std::min(intensities.low, intensity / 1.5);
        intensities.high = std::max(intensities.high, intensity * 1.5);
        rates.low = std::min(rates.low, rate / 1.5);
        rates.high = std::max(rates.high, rate * 1.5);
    }
    rates.low = std::min(rates.low, intensities.low * peak.bytesPerSecond);
    addValueAxis(chart, rates, formatLarge);
    for (const double tick : intensities.ticks(70))
        chart.label({intensities(tick), chart.height - 10}, fmt::format("{:g}", tick), Colour::Muted, Anchor::Middle);
    chart.line({{intensities.from, rates(intensities.low * peak.bytesPerSecond)},
                {intensities(ridge), rates(peak.flops)},
                {intensities.to, rates(peak.flops)}},
               Colour::Muted, 1.5);
    chart.label({intensities.from, 10},
                fmt::format("Peak: {}FLOP/s, {}B/s", formatLarge(peak.flops), formatLarge(peak.bytesPerSecond)));
    chart.label({0, 10}, "FLOP/s", Colour::Muted);
    chart.label({width - 4, chart.height - 34}, "FLOPs for each byte →", Colour::Muted, Anchor::End);

    std::vector<Point> taken;
    for (size_t rank = 0; rank < rows.size(); ++rank) {
        const auto [intensity, rate] = figuresOf(rows[rank]);
        const Point at{intensities(intensity), rates(rate)};
        const std::string& name = rows[rank]->layer.name;
        chart.ring(at, Colour::Graph, fmt::format("{}: {}FLOP/s", name, formatLarge(rate))).item =
            static_cast<int>(rows[rank] - step.layers.data());
        const auto isNear = [&](Point other) {
            return std::abs(other.x - at.x) < 120 && std::abs(other.y - at.y) < 14;
        };
        if (rank < labelled && std::ranges::none_of(taken, isNear)) {
            chart.label({at.x - 4, at.y + 13}, elided(name, 150), Colour::Text,
                        at.x > width / 2 ? Anchor::End : Anchor::Start);
            taken.push_back(at);
        }
    }
    return chart;
}

} // namespace tfscope::report
