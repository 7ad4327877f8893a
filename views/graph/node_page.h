#pragma once

#include <QString>

namespace tfscope::views {

class GraphModel;
class GraphView;
class PropertySheet;
class Workbench;

/// Describes the cursor's node or group. False if it has neither.
bool fillNodePage(PropertySheet& sheet, Workbench& bench, GraphView& view);

/// For a box of the model's scene, or one of its chips.
QString boxTooltip(const GraphModel& model, int box, int chip);

} // namespace tfscope::views
