#include "graph/graph_export.h"

#include "common/theme.h"
#include "export/png_image.h"
#include "formats/graph_file.h"
#include "graph/graph_model.h"
#include "graph/scene_view.h"
#include "report/graph_dot.h"
#include "report/graph_svg.h"
#include "report/hlo_listing.h"
#include "session/output_file.h"

#include <QFileInfo>

namespace tfscope::views {

void exportGraph(const QString& path, const GraphModel& model, const SceneView& view, const Snapshot& snapshot) {
    const QString format = QFileInfo(path).suffix().toLower();
    const LoadedGraph& loaded = *model.loaded();
    std::string content;
    if (format == "svg" || format == "png") {
        const layout::PaintOptions& shown = view.emphasis();
        content = report::sceneImage(
                      view.scene(),
                      {.colours = layout::SceneColours::of(theme::dark()), .heat = shown.heat, .lit = shown.lit},
                      view.heatCaption())
                      .svg;
        if (format == "png")
            content = pngOf(content);
    } else if (format == "dot") {
        content = report::graphDot(loaded.graph);
    } else if (loaded.graph.program) {
        if (format != "pb" && format != "hlo")
            throw std::runtime_error("End the name with .svg, .png, .dot, .pb or .hlo.");
        content = format == "pb" ? snapshot.session->programHlo(snapshot.run->id, loaded.graph.program)
                                 : report::hloListing(loaded.graph, *snapshot.run, model.times());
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
