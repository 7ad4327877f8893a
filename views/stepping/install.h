#pragma once

namespace tfscope::views {

class Workbench;

/// Adds the Step menu and the stepping panels. If the graph view was installed first, it extends its node menu.
void installStepping(Workbench& bench);

} // namespace tfscope::views
