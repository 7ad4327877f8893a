#include "graph/graph_export.h"

#include "common/theme.h"
#include "formats/graph_file.h"
#include "graph/graph_model.h"
#include "graph/scene_view.h"
#include "report/graph_dot.h"
#include "report/graph_svg.h"
#include "session/output_file.h"
#include "support/files.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPainter>
#include <QSvgRenderer>

#include <cmath>

namespace tfscope::views {
namespace {

std::string pngOf(const std::string& svg) {
    constexpr double maxSide = 32000;
    constexpr double maxPixels = 64e6;
    QSvgRenderer renderer(QByteArray::fromStdString(svg));
    const QSizeF size = renderer.viewBoxF().size();
    if (!renderer.isValid() || size.isEmpty())
        throw std::runtime_error("The picture is not valid SVG.");
    const double scale = std::min(
        {2.0, maxSide / std::max(size.width(), size.height()), std::sqrt(maxPixels / size.width() / size.height())});
    QImage image((size * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(Qt::white);
    {
        QPainter painter(&image);
        renderer.render(&painter);
    }
    QBuffer png;
    if (!image.save(&png, "PNG"))
        throw std::runtime_error("The picture is too large for a PNG. Export it as SVG.");
    return png.data().toStdString();
}

} // namespace

void rasterize(const QString& svgPath, const QString& pngPath) {
    session::writeOutputFile(pngPath.toStdString(), pngOf(support::readFile(svgPath.toStdString())));
}

void exportGraph(const QString& path, const GraphModel& model, const SceneView& view, const Snapshot& snapshot) {
    const QString format = QFileInfo(path).suffix().toLower();
    const LoadedGraph& loaded = *model.loaded();
    std::string content;
    if (format == "svg" || format == "png") {
        const layout::PaintOptions& shown = view.emphasis();
        content =
            report::sceneImage(view.scene(),
                               {.palette = layout::Palette::of(theme::dark()), .heat = shown.heat, .lit = shown.lit},
                               view.heatCaption())
                .svg;
        if (format == "png")
            content = pngOf(content);
    } else if (format == "dot") {
        content = report::graphDot(loaded.graph);
    } else if (format == "pb" || format == "pbtxt") {
        const auto def = loaded.fileGraph ? loaded.fileGraph
                                          : formats::parseGraphDef(snapshot.session->graphDef(
                                                snapshot.run->id, loaded.source.trace, loaded.source.variant));
        content = format == "pb" ? formats::graphDefBytes(*def) : formats::graphDefText(*def);
    } else {
        throw std::runtime_error("End the name with .svg, .png, .dot, .pb or .pbtxt.");
    }
    session::writeOutputFile(path.toStdString(), content);
}

} // namespace tfscope::views
