#pragma once

namespace tfscope::views {

class StudySource;
class Workbench;

/// The Inspector's page for the selected layer.
void addLayerPage(Workbench& bench, const StudySource& source);

} // namespace tfscope::views
