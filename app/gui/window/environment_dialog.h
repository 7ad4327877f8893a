#pragma once

#include "recorder/interpreters.h"

#include <QString>

class QWidget;

namespace tfscope::gui {

/// Lets the user choose one of the interpreters, or find another. Empty if they cancel.
QString askForEnvironment(QWidget* parent, const std::vector<recorder::Interpreter>& found);
/// Empty if they cancel.
QString browseForPython(QWidget* parent);
/// "TensorFlow 2.19.1", or "no TensorFlow".
QString tensorFlowOf(const recorder::Interpreter& interpreter);

} // namespace tfscope::gui
