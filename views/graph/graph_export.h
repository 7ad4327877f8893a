#pragma once

#include <QString>

namespace tfscope::views {

class GraphModel;
class SceneView;
struct Snapshot;

/// Writes the graph as it is shown (.svg, .png) or whole (.dot, .pb, .pbtxt). Throws std::runtime_error.
void exportGraph(const QString& path, const GraphModel& model, const SceneView& view, const Snapshot& snapshot);

} // namespace tfscope::views
