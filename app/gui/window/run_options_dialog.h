#pragma once

#include "common/runner.h"

class QWidget;

namespace tfscope::gui {

/// Lets the user edit the script's arguments, what is recorded, and the window of calls. False if they cancel.
bool editRunOptions(QWidget* parent, views::RunSettings& settings);

/// As a POSIX shell would, with no expansion.
QStringList splitArguments(const QString& line);
QString joinArguments(const QStringList& arguments);

} // namespace tfscope::gui
