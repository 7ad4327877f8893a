#pragma once

#include "common/workbench.h"

#include <QStatusBar>

class QComboBox;
class QLabel;
class QProgressBar;

namespace tfscope::gui {

/// The run in one line, which of a session's runs is shown, and whether anything is at work.
class StatusBar : public QStatusBar {
public:
    explicit StatusBar(views::Workbench& bench);

private:
    void refresh();
    QString summary() const;

    views::Workbench& m_bench;
    QLabel* m_summary;
    QComboBox* m_runs;
    QProgressBar* m_progress;
    int m_busyTicks = 0;
};

} // namespace tfscope::gui
