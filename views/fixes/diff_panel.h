#pragma once

#include "common/job.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QTreeWidget;

namespace tfscope::analysis {
struct SessionDiff;
}

namespace tfscope::views {

class EmptyState;

/// Two sessions side by side: traces and times by function, what became of the findings, and both outputs.
class DiffPanel : public QWidget {
    Q_OBJECT

public:
    /// What `tfscope fix --try` said, if the later session is its trial.
    struct Verdict {
        QString text;
        bool rejects;
    };

    DiffPanel();

    /// Reads them off the UI thread.
    void compare(const QString& beforePath, const QString& afterPath, const Verdict& verdict = {});
    void showMessage(const QString& title, const QString& detail);

private:
    void show(const analysis::SessionDiff& diff, const Verdict& verdict);

    QLabel* m_summary;
    QLabel* m_verdict;
    QLabel* m_sides;
    QTreeWidget* m_functions;
    QTreeWidget* m_findings;
    QPlainTextEdit* m_outputBefore;
    QPlainTextEdit* m_outputAfter;
    EmptyState* m_state;
    Job m_job;
};

} // namespace tfscope::views
