#pragma once

namespace tfscope::views {
class Workbench;
}

namespace tfscope::gui {

class PageArea;

/// The commands that go to a view, and that fill the window with a pane or collapse it.
void addLayoutCommands(views::Workbench& bench, PageArea& area);

} // namespace tfscope::gui
