#include "report/charts/memory_charts.h"

#include "support/format.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace tfscope::report {
namespace {

constexpr double bytesAxisWidth = 62;

Scale addBytesAxis(Chart& chart, int64_t most, double top, double bottom) {
    const Scale scale{0, 1.05 * static_cast<double>(std::max<int64_t>(most, 1)), bottom, top};
    for (const double tick : scale.ticks(28)) {
        chart.line({{bytesAxisWidth, scale(tick)}, {chart.width, scale(tick)}}, Colour::Border).opacity = 0.7;
        chart.label({bytesAxisWidth - 6, scale(tick)}, support::formatBytes(std::llround(tick)), Colour::Muted,
                    Anchor::End);
    }
    return scale;
}

/// Of the points in one pixel, only the highest stays.
void extend(std::vector<Point>& path, Point point) {
    if (path.size() > 1 && point.x - path[path.size() - 2].x < 1)
        path.back().y = std::min(path.back().y, point.y);
    else
        path.push_back(point);
}

} // namespace

Chart memoryChart(const session::Run& run, const analysis::MemoryStudy& study, double width) {
    const analysis::MemoryUse& use = study.use;
    if (use.samples.empty())
        return {width};
    Chart chart{width, 160, "Memory over the run"};
    const double bottom = chart.height - 34;
    const Scale times{0, static_cast<double>(std::max<int64_t>(use.endNs, 1)), bytesAxisWidth + 4, width - 4};
    int64_t most = use.peakBytes;
    for (const facts::Memory& sample : use.samples)
        most = std::max(most, analysis::usedBytes(sample) - sample.resident);
    const Scale sizes = addBytesAxis(chart, most, 24, bottom);
    addTimeAxis(chart, times, bottom, bottom + 12);

    double legendX = bytesAxisWidth;
    const auto addLegend = [&](const std::string& name, Colour ink) {
        chart.box(legendX, 4, 8, 8, ink);
        chart.label({legendX + 12, 8}, name);
        legendX += 20 + Chart::characterWidth * static_cast<double>(name.size());
    };
    std::map<std::string, std::vector<Point>> paths;
    for (const facts::Memory& sample : use.samples) {
        const double x = times(static_cast<double>(sample.timeNs));
        extend(paths[""], {x, sizes(static_cast<double>(sample.resident))});
        for (const facts::AllocatorUse& allocator : sample.allocators)
            extend(paths[allocator.device], {x, sizes(static_cast<double>(allocator.bytes))});
    }
    for (auto& [device, path] : paths) {
        const Colour ink = device.empty() ? Colour::Graph : device.starts_with("CPU") ? Colour::Eager : Colour::Input;
        chart.line(std::move(path), ink, 1.5);
        addLegend(device.empty() ? "resident" : device, ink);
    }

    const auto addMarks = [&](const std::string& name, Colour ink, double top, const auto& rows, auto timeOf) {
        std::set<int> pixels;
        for (const auto& row : rows)
            pixels.insert(static_cast<int>(times(static_cast<double>(std::min(timeOf(row), use.endNs)))));
        for (const int x : pixels)
            chart.box(x, top, 1.5, 4, ink, name);
        if (!pixels.empty())
            addLegend(name, ink);
    };
    addMarks("trace", Colour::Tracing, bottom + 1, run.traces, [](const auto& entry) { return entry.second.startNs; });
    addMarks("compilation", Colour::Compiling, bottom + 5, run.compilations,
             [](const auto& entry) { return entry.second.startNs; });
    addMarks("epoch", Colour::Text, bottom + 9, study.epochs, [](const facts::Epoch& epoch) { return epoch.timeNs; });
    return chart;
}

Chart liveMemoryChart(const analysis::StepPeak& peak, double width) {
    Chart chart{width, 120, "Memory that is alive through one call"};
    const double bottom = chart.height - 20;
    const Scale sizes = addBytesAxis(chart, peak.bytes, 8, bottom);
    const Scale moments{0, 1, bytesAxisWidth + 4, width - 6};
    std::vector<Point> path;
    for (const auto& [at, bytes] : peak.curve) {
        if (!path.empty() && moments(at) - path.back().x >= 1)
            path.push_back({moments(at), path.back().y});
        if (path.size() < 3 || moments(at) - path[path.size() - 3].x >= 1 || bytes == peak.bytes)
            path.push_back({moments(at), sizes(static_cast<double>(bytes))});
        else
            path.back().y = sizes(static_cast<double>(bytes));
    }
    chart.line(std::move(path), Colour::Graph, 1.5);
    chart.ring({moments(peak.at), sizes(static_cast<double>(peak.bytes))}, Colour::Error,
               "The peak: " + support::formatBytes(peak.bytes));
    chart.label({moments.from, chart.height - 8},
                peak.source == analysis::MemorySource::Xla ? "first instruction" : "start of the call");
    chart.label({moments.to, chart.height - 8}, "end", Colour::Muted, Anchor::End);
    return chart;
}

} // namespace tfscope::report
