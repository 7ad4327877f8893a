#pragma once

#include "analysis/timing/comparison.h"
#include "common/job.h"

#include <QWidget>

class QLabel;
class QScrollArea;
class QTreeWidget;

namespace tfscope::views {

class CompareLauncher;
class EmptyState;
class RunTimelines;
class Workbench;
struct Selected;

/// The comparison of the open session: all verdicts, and for the chosen function its calls and its figures.
class CompareView : public QWidget {
    Q_OBJECT

public:
    CompareView(Workbench& bench, CompareLauncher& launcher);

private:
    void reload();
    void setComparison(std::optional<analysis::Comparison> comparison);
    void offerToCompare(const QString& title, const QString& detail);
    void listVerdicts();
    int chosenFunction() const;
    void showFunction();
    QWidget* makeVerdict(const analysis::FunctionComparison& function);
    void follow(const Selected& selected);
    bool showsFirstRun() const;

    Workbench& m_bench;
    CompareLauncher& m_launcher;
    QTreeWidget* m_verdicts;
    QLabel* m_caption;
    QWidget* m_verdictHolder;
    QWidget* m_verdict = nullptr;
    RunTimelines* m_timelines;
    QScrollArea* m_figures;
    EmptyState* m_state;
    std::shared_ptr<const analysis::Comparison> m_comparison;
    Job m_comparing;
};

} // namespace tfscope::views
