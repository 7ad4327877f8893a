#pragma once

#include "analysis/fixes/fix.h"
#include "common/job.h"
#include "common/workbench.h"

#include <QDialog>

#include <set>

class QComboBox;
class QPushButton;
class QTextBrowser;

namespace tfscope::views {

class DiffPanel;

/// Shows a mechanical fix as a diff, runs it on a copy of the script, and writes it only when the user accepts.
class FixDialog : public QDialog {
    Q_OBJECT

public:
    /// `fix` is an index into `mechanicalFixes` of the document's diagnosis. The dialog deletes itself.
    static void open(Workbench& bench, QWidget* parent, int fix);

private:
    FixDialog(Workbench& bench, QWidget* parent);

    void listFixes(std::vector<analysis::Fix> fixes, int chosen);
    void showFix();
    void runOrStop();
    void showTrial(int status, const QString& errors);
    void updateButtons();
    void acceptFix();

    Workbench& m_bench;
    Snapshot m_snapshot;
    std::vector<analysis::Fix> m_fixes;
    std::set<int> m_rejected; ///< The fixes whose last trial found a fault.
    QComboBox* m_choice;
    QTextBrowser* m_diff;
    DiffPanel* m_result;
    QPushButton* m_run;
    QPushButton* m_accept;
    Runner m_runner;
    Job m_job;
};

} // namespace tfscope::views
