#pragma once

#include "analysis/timing/comparison.h"
#include "common/job.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QScrollArea;

namespace tfscope::views {

class CompareLauncher;
class EmptyState;
class FunctionPage;
class Workbench;
struct Selected;

/// The comparison of the open session, one function at a time.
class CompareView : public QWidget {
    Q_OBJECT

public:
    CompareView(Workbench& bench, CompareLauncher& launcher);

private:
    void reload();
    void setComparison(std::optional<analysis::Comparison> comparison);
    void offerToCompare(const QString& title, const QString& detail);
    void showFunction(int index);
    void follow(const Selected& selected);
    bool showsFirstRun() const;

    Workbench& m_bench;
    CompareLauncher& m_launcher;
    QComboBox* m_functions;
    QLabel* m_caption;
    QScrollArea* m_scroll;
    EmptyState* m_state;
    FunctionPage* m_page = nullptr;
    std::shared_ptr<const analysis::Comparison> m_comparison;
    Job m_comparing;
    Job m_pairing;
};

} // namespace tfscope::views
