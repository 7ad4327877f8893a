#pragma once

class QMainWindow;

namespace tfscope::views {
class Workbench;
}

namespace tfscope::gui {

/// Builds the menu bar and the toolbar from the workbench's commands.
void buildCommandBars(QMainWindow& window, const views::Workbench& bench);

} // namespace tfscope::gui
