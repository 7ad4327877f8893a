#pragma once

#include <QString>

namespace tfscope::gui {

class MainWindow;

/// Waits until no script runs and no view is at work, and saves a PNG. Throws std::runtime_error if it cannot.
void takeScreenshot(MainWindow& window, const QString& view, const QString& path);

} // namespace tfscope::gui
