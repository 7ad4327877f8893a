#pragma once

#include <QString>

namespace tfscope::views {

class GraphModel;
class SceneView;
struct Snapshot;

/// Draws an SVG file as a PNG, at twice its size where that is not huge. Throws std::runtime_error.
void rasterize(const QString& svgPath, const QString& pngPath);

/// Writes the graph as it is shown (.svg, .png) or whole (.dot, .pb, .pbtxt). Throws std::runtime_error.
void exportGraph(const QString& path, const GraphModel& model, const SceneView& view, const Snapshot& snapshot);

} // namespace tfscope::views
