#pragma once

#include "common/job.h"
#include "common/workbench.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTextBrowser;
class QTreeView;

namespace tfscope::views {

class EmptyState;
class FindingsModel;

/// The findings, and under them the chosen one in full with its fix. It also marks their lines in the source.
class FindingsView : public QWidget {
    Q_OBJECT

public:
    explicit FindingsView(Workbench& bench);

private:
    void refresh();
    void showNotSeen();
    void markSource();
    void chooseGravest();
    void showFinding(int finding);

    Workbench& m_bench;
    FindingsModel* m_model;
    QTreeView* m_table;
    QTextBrowser* m_details;
    QLabel* m_notSeen;
    QPushButton* m_tryButton;
    QPushButton* m_retracesButton;
    QPushButton* m_graphButton;
    EmptyState* m_state;
    int m_shown = 0;
    QString m_html;
    std::map<int, int> m_fixOfFinding;
    bool m_updating = false;
    Job m_job;
};

void installFindings(Workbench& bench);

} // namespace tfscope::views
