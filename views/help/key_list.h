#pragma once

class QWidget;

namespace tfscope::views {

class Workbench;

/// Opens a list of every key: by menu, then by view, and within each in the order of the alphabet.
void showKeyList(const Workbench& bench, QWidget* parent);

} // namespace tfscope::views
