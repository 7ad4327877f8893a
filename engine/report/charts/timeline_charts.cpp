#include "report/charts/timeline_charts.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tfscope::report {
namespace {

using analysis::CallPicture;
using analysis::PlacedOp;
using session::Id;

constexpr double laneHeight = 19;
constexpr int maxLanes = 6;
constexpr double callChartMargin = 52;
constexpr double linkBand = 44;
constexpr size_t maxLinksDrawn = 300;

/// Draws one call: a bar for the call itself, and its ops in lanes above or below that.
class CallDrawing {
public:
    CallDrawing(const CallPicture& picture, const Scale& scale, double top, bool barOnTop)
        : m_picture(picture), m_scale(scale), m_eager(picture.call.flags & protocol::CallEager),
          m_lanes(std::min(picture.lanes, maxLanes)), m_barY(barOnTop ? top : top + m_lanes * laneHeight),
          m_opsY(barOnTop ? top + laneHeight : top) {}

    /// What stands before an eager body is not there once the decorator is gone.
    static int64_t originOf(const session::Call& call) {
        return call.flags & protocol::CallEager ? call.executeNs : call.startNs;
    }

    double height() const { return (m_lanes + 1) * laneHeight; }

    Point edgeOf(size_t index, bool lower) const {
        const PlacedOp& placed = m_picture.ops[index];
        return {(x(placed.op.startNs) + x(placed.op.endNs)) / 2, yOf(placed) + (lower ? laneHeight - 2 : 0)};
    }

    void draw(Chart& chart) const {
        const session::Call& call = m_picture.call;
        const Colour ink = m_eager ? Colour::Eager : Colour::Graph;
        chart.label({0, m_barY + laneHeight / 2}, m_eager ? "Eager" : "Graph", ink).bold = true;
        if (!m_eager)
            drawPart(chart, call.startNs, call.executeNs, call.flags & protocol::CallMiss ? "tracing" : "dispatch",
                     call.flags & protocol::CallMiss ? Colour::Tracing : Colour::Other);
        drawPart(chart, call.executeNs, call.endNs, m_eager ? "Python body" : "execution", ink);

        std::map<int, size_t> thinRuns; // By lane, the box that ops too thin to see are being merged into.
        for (const PlacedOp& placed : m_picture.ops) {
            const double left = clamped(placed.op.startNs);
            const double right = clamped(placed.op.endNs);
            if (right <= m_scale.from || left >= m_scale.to)
                continue;
            const auto run = thinRuns.find(placed.lane);
            if (right - left < 1 && run != thinRuns.end() && left <= chart.shapes[run->second].points[1].x) {
                Shape& merged = chart.shapes[run->second];
                merged.points[1].x = std::max(merged.points[1].x, left + 1);
                merged.text = "Several ops, too thin to tell apart";
                continue;
            }
            if (right - left < 1)
                thinRuns[placed.lane] = chart.shapes.size();
            chart.box(left, yOf(placed), std::max(1.0, right - left - 0.5), laneHeight - 2, ink, tooltipOf(placed));
            if (std::string text = elided((placed.gpu ? "GPU " : "") + placed.type, right - left - 4); !text.empty())
                chart.label({left + 3, yOf(placed) + laneHeight / 2 - 1}, std::move(text), Colour::Base);
        }
    }

private:
    double x(int64_t ns) const { return m_scale(static_cast<double>(ns - originOf(m_picture.call))); }
    double clamped(int64_t ns) const { return std::clamp(x(ns), m_scale.from, m_scale.to); }
    double yOf(const PlacedOp& placed) const { return m_opsY + std::min(placed.lane, maxLanes - 1) * laneHeight; }

    static std::string tooltipOf(const PlacedOp& placed) {
        std::string text = fmt::format(
            "{}: {}{}", placed.type, support::formatDuration(static_cast<double>(placed.op.endNs - placed.op.startNs)),
            placed.gpu ? " on the GPU" : "");
        for (const std::string* line : {&placed.node, &placed.place})
            text += line->empty() ? "" : "\n" + *line;
        return text;
    }

    void drawPart(Chart& chart, int64_t startNs, int64_t endNs, std::string_view name, Colour ink) const {
        const double left = clamped(startNs);
        const double width = clamped(endNs) - left;
        if (width <= 0)
            return;
        const std::string text =
            fmt::format("{} {}", name, support::formatDuration(static_cast<double>(endNs - startNs)));
        chart.box(left, m_barY, std::max(1.0, width), laneHeight - 2, ink, text).opacity =
            ink == Colour::Other ? 0.45 : 0.22;
        const double middle = m_barY + laneHeight / 2 - 1;
        if (elided(text, width - 4) != text && endNs == m_picture.call.endNs &&
            elided(text, m_scale.to - left - width - 6) == text)
            chart.label({left + width + 6, middle}, text, Colour::Text);
        else
            chart.label({left + 3, middle}, elided(text, width - 4), Colour::Text);
    }

    const CallPicture& m_picture;
    Scale m_scale;
    bool m_eager;
    int m_lanes;
    double m_barY;
    double m_opsY;
};

double lengthOf(const CallPicture& picture) {
    int64_t endNs = picture.call.endNs;
    for (const PlacedOp& placed : picture.ops)
        endNs = std::max(endNs, placed.op.endNs);
    return static_cast<double>(std::max<int64_t>(1, endNs - CallDrawing::originOf(picture.call)));
}

/// How busy each pixel of a row was.
struct BusyRow {
    std::string title;
    Colour ink = Colour::Graph;
    std::vector<double> busy;

    void add(const Scale& scale, int64_t startNs, int64_t endNs, int64_t busyNs) {
        busy.resize(static_cast<size_t>(scale.to) + 1);
        const double left = std::clamp(scale(static_cast<double>(startNs)), scale.from, scale.to);
        const double right = std::clamp(scale(static_cast<double>(endNs)), scale.from, scale.to);
        const double density = endNs > startNs ? static_cast<double>(busyNs) / static_cast<double>(endNs - startNs) : 1;
        for (auto pixel = static_cast<size_t>(left); static_cast<double>(pixel) < right; ++pixel)
            busy[pixel] += density * (std::min(right, pixel + 1.0) - std::max(left, pixel + 0.0));
    }

    void draw(Chart& chart, double top) const {
        const auto level = [&](size_t pixel) { return std::ceil(std::min(1.0, busy[pixel]) * 3 - 1e-9); };
        for (size_t first = 0, next = 0; first < busy.size(); first = next) {
            while (next < busy.size() && level(next) == level(first))
                ++next;
            if (level(first) > 0)
                chart.box(static_cast<double>(first), top + 3, static_cast<double>(next - first), laneHeight - 3, ink)
                    .opacity = 0.25 + level(first) / 4;
        }
    }
};

Scale activeStretch(const session::Run& run, double from, double to) {
    int64_t startNs = run.durationNs;
    int64_t endNs = 0;
    const auto include = [&](int64_t firstNs, int64_t lastNs) {
        startNs = std::min(startNs, firstNs);
        endNs = std::max(endNs, lastNs);
    };
    for (const auto& [id, trace] : run.traces)
        include(trace.startNs, trace.finished ? trace.endNs : run.durationNs);
    for (const session::CallTotal& total : run.callTotals)
        include(total.firstNs, total.lastNs);
    return {static_cast<double>(startNs), static_cast<double>(endNs), from, to};
}

std::vector<BusyRow> callRows(const session::Session& session, const session::Run& run, const Scale& scale) {
    constexpr size_t functionsShown = 8;
    std::map<Id, BusyRow> byFunction;
    session.forEachCall(run.id, [&](const session::Call& call) {
        if (!(call.flags & protocol::CallNested)) {
            BusyRow& row = byFunction[run.object(call.object).function];
            row.ink = call.flags & protocol::CallEager ? Colour::Eager : Colour::Graph;
            row.add(scale, call.startNs, call.endNs, call.busyNs);
        }
        return true;
    });
    std::multimap<double, BusyRow, std::greater<>> ranked;
    for (auto& [function, row] : byFunction) {
        row.title = run.function(function).title();
        const double total = std::accumulate(row.busy.begin(), row.busy.end(), 0.0);
        ranked.emplace(total, std::move(row));
    }
    std::vector<BusyRow> rows;
    for (auto& [total, row] : ranked)
        if (rows.size() < functionsShown)
            rows.push_back(std::move(row));
    return rows;
}

std::vector<BusyRow> opRows(const session::Session& session, const session::Run& run, const Scale& scale) {
    std::vector<BusyRow> rows{{"Timed ops, CPU", Colour::Muted}, {"Timed ops, GPU", Colour::Success}};
    for (const session::SpanBlock& block : session.blocks(run.id)) {
        if (block.kind != session::SpanKind::Op)
            continue;
        BusyRow& row = rows[run.track(block.track).kind == "gpu" ? 1 : 0];
        if (scale(static_cast<double>(block.endNs)) - scale(static_cast<double>(block.startNs)) < 2)
            row.add(scale, block.startNs, block.endNs, block.busyNs);
        else
            for (const session::Op& op : session.ops(block))
                row.add(scale, op.startNs, op.endNs, op.endNs - op.startNs);
    }
    return rows;
}

} // namespace

Chart callPairChart(const analysis::CallPair& pair, double width) {
    const Scale scale{0, std::max(lengthOf(pair.graph), lengthOf(pair.eager)), callChartMargin,
                      std::max(width, callChartMargin + 1)};
    const CallDrawing graph(pair.graph, scale, 0, true);
    const CallDrawing eager(pair.eager, scale, graph.height() + linkBand, false);
    const double bottom = graph.height() + linkBand + eager.height();
    Chart chart{width, bottom + 22, "One call in each mode on one scale, with matching ops linked"};
    addTimeAxis(chart, scale, 0, bottom);

    const size_t stride = pair.links.size() / maxLinksDrawn + 1;
    for (size_t index = 0; index < pair.links.size(); index += stride) {
        const Point from = graph.edgeOf(pair.links[index].first, true);
        const Point to = eager.edgeOf(pair.links[index].second, false);
        chart.line({from, {from.x, graph.height()}, {to.x, graph.height() + linkBand - 2}, to}, Colour::Muted, 0.7)
            .opacity = 0.4;
    }
    graph.draw(chart);
    eager.draw(chart);
    return chart;
}

Chart callChart(const CallPicture& picture, double width) {
    const Scale scale{0, lengthOf(picture), callChartMargin, width};
    const CallDrawing drawing(picture, scale, 0, true);
    Chart chart{width, drawing.height() + 22, "The ops of one call"};
    addTimeAxis(chart, scale, 0, drawing.height());
    drawing.draw(chart);
    return chart;
}

Chart runChart(const session::Session& session, const session::Run& run, double width) {
    constexpr double titleWidth = 140;
    const Scale scale = activeStretch(run, titleWidth, width);
    Chart chart{.width = width, .description = "The run's timeline"};
    if (scale.high <= scale.low)
        return chart;

    std::vector<BusyRow> rows{
        {"Tracing", Colour::Tracing}, {"Compiling", Colour::Compiling}, {"Waiting for input", Colour::Input}};
    for (const auto& [id, trace] : run.traces) {
        const int64_t endNs = trace.finished ? trace.endNs : run.durationNs;
        rows[0].add(scale, trace.startNs, endNs, endNs - trace.startNs);
    }
    session.forEachPhase(run.id, [&](const session::Phase& phase) {
        const bool compiling =
            phase.kind == protocol::PhaseKind::Optimize || phase.kind == protocol::PhaseKind::Compile;
        if (compiling || phase.kind == protocol::PhaseKind::InputWait)
            rows[compiling ? 1 : 2].add(scale, phase.startNs, phase.endNs, phase.endNs - phase.startNs);
        return true;
    });
    for (const auto& more : {callRows(session, run, scale), opRows(session, run, scale)})
        rows.insert(rows.end(), more.begin(), more.end());
    std::erase_if(rows, [](const BusyRow& row) { return row.busy.empty(); });

    const double pitch = laneHeight + 3;
    addTimeAxis(chart, scale, 0, pitch * static_cast<double>(rows.size()));
    for (const BusyRow& row : rows) {
        chart.label({0, chart.height + pitch / 2}, elided(row.title, titleWidth - 8), Colour::Text);
        row.draw(chart, chart.height);
        chart.height += pitch;
    }
    chart.height += 22;
    return chart;
}

} // namespace tfscope::report
