#include "report/graph_svg.h"

#include "layout/placer.h"
#include "layout/timing.h"
#include "layout/trace_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

namespace tfscope::report {
namespace {

class SvgCanvas : public layout::Canvas {
public:
    std::string content;

    template <typename... Values>
    void write(fmt::format_string<Values...> format, Values&&... values) {
        fmt::format_to(std::back_inserter(content), format, std::forward<Values>(values)...);
    }

    void box(const layout::Rect& rect, double radius, std::optional<support::Rgb> fill,
             const layout::Stroke& stroke) override {
        write(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{:g}")", rect.x, rect.y, rect.width,
              rect.height, radius);
        finishShape(fill, stroke);
    }

    void curve(std::span<const layout::Point> points, const layout::Stroke& stroke) override {
        write(R"(<path d="M{:.1f} {:.1f})", points[0].x, points[0].y);
        for (size_t i = 1; i < points.size(); ++i) {
            const auto [a, b] = std::pair(points[i - 1], points[i]);
            const double bend = layout::controlHeight(a, b);
            if (a.x == b.x)
                write("V{:.1f}", b.y);
            else
                write("C{:.1f} {:.1f} {:.1f} {:.1f} {:.1f} {:.1f}", a.x, a.y + bend, b.x, b.y - bend, b.x, b.y);
        }
        content += '"';
        finishShape({}, stroke);
    }

    void triangle(layout::Point a, layout::Point b, layout::Point c, support::Rgb fill) override {
        write(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}L{:.1f} {:.1f}Z")", a.x, a.y, b.x, b.y, c.x, c.y);
        finishShape(fill, {});
    }

    void text(layout::Point at, const std::string& text, const layout::TextStyle& style) override {
        const char* anchors[] = {"", R"( text-anchor="middle")", R"( text-anchor="end")"};
        write(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" fill="#{:06x}"{}{}>)", at.x, at.y + 0.35 * style.size,
              style.size, style.colour, style.bold ? R"( font-weight="bold")" : "",
              anchors[static_cast<int>(style.align)]);
        for (const char c : text) {
            if (c == '<' || c == '>' || c == '&' || c == '"')
                write("&#{};", static_cast<int>(c));
            else
                content += c;
        }
        content += "</text>\n";
    }

private:
    void finishShape(std::optional<support::Rgb> fill, const layout::Stroke& stroke) {
        content += fill ? fmt::format(R"( fill="#{:06x}")", *fill) : R"( fill="none")";
        if (stroke.width > 0)
            write(R"( stroke="#{:06x}" stroke-width="{:g}"{})", stroke.colour, stroke.width,
                  stroke.dashed ? R"( stroke-dasharray="4 3")" : "");
        content += "/>\n";
    }
};

} // namespace

GraphImage sceneImage(const layout::Scene& scene, const layout::PaintOptions& options, const std::string& caption) {
    const layout::Rect bounds = scene.bounds();
    const double legendWidth = options.heat ? layout::heatLegendWidth(caption) + 24 : 0;
    const double top = options.heat ? layout::heatLegendHeight + 16 : 0;
    GraphImage image{{}, std::ceil(std::max(bounds.width, legendWidth)), std::ceil(bounds.height + top)};

    SvgCanvas canvas;
    canvas.write(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}")"
        R"( font-family="sans-serif">)"
        "\n",
        image.width, image.height);
    canvas.box({0, 0, image.width, image.height}, 0, options.colours.canvas, {});
    if (options.heat)
        layout::paintHeatLegend(*options.heat, caption, {12, 8}, options.colours, canvas);
    canvas.write("<g transform=\"translate({:.0f} {:.0f})\">\n", (image.width - bounds.width) / 2, top);
    layout::paintScene(scene, options, canvas);
    image.svg = std::move(canvas.content) + "</g>\n</svg>\n";
    return image;
}

GraphImage traceImage(const session::Session& session, session::Id runId, session::Id trace,
                      const GraphImageOptions& options) {
    const auto run = session.run(runId);
    const auto graph = layout::loadTraceGraph(session, *run, trace, session::GraphVariant::Traced, options.timing);
    if (!graph)
        return {};
    const layout::Hierarchy hierarchy = layout::buildHierarchy(*graph);
    layout::Placer placer;
    const auto sceneOf = [&](int mostBoxes) {
        return layout::buildScene(*graph, hierarchy, layout::readableFolding(hierarchy, hierarchy.root(), mostBoxes),
                                  placer, {.values = options.values});
    };
    const auto fits = [&](const layout::Scene& scene) {
        return !options.room || (scene.bounds().width <= options.room->x && scene.bounds().height <= options.room->y);
    };
    layout::Scene scene = sceneOf(layout::readableBoxes);
    // Folding down to a box or two would leave nothing to look at.
    for (const int mostBoxes : {32, 22, 15}) {
        constexpr size_t fewestBoxes = 7;
        if (fits(scene))
            break;
        if (layout::Scene smaller = sceneOf(mostBoxes); smaller.boxes.size() >= fewestBoxes)
            scene = std::move(smaller);
    }
    layout::PaintOptions paint{.colours = layout::SceneColours::of(options.dark)};
    if (!options.timing)
        return sceneImage(scene, paint);
    const layout::TimingQuery query{.gpu = analysis::hasGpuTimes(*run, trace)};
    const auto times = layout::timeNodes(*graph, session, *run, trace, session::GraphVariant::Traced, query);
    const layout::Heat heat = layout::heatOf(scene, hierarchy, times, query.measure);
    paint.heat = times.empty() ? nullptr : &heat;
    return sceneImage(scene, paint, layout::timingCaption(*run, query, times));
}

} // namespace tfscope::report
