#pragma once

namespace tfscope::views {

class Workbench;

/// Installs each folder of views/.
void installAllViews(Workbench& bench);

} // namespace tfscope::views
