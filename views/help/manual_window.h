#pragma once

#include <QDialog>

namespace tfscope::views {

/// The manual that was installed with the window: its pages in a list, and one of them to read.
class ManualWindow : public QDialog {
public:
    explicit ManualWindow(QWidget* parent);
};

} // namespace tfscope::views
