#pragma once

#include "study/study_source.h"

class QLabel;

namespace tfscope::views {

class ChartWidget;
class EmptyState;
class PlacedTree;

/// Memory over the run with what holds it, above the peak of one step.
class MemoryView : public StudyView {
public:
    MemoryView(Workbench& bench, StudySource& source);

private:
    void refresh() override;
    const analysis::MemoryStudy& memory() const { return source().result()->memory; }

    QLabel* m_summary;
    ChartWidget* m_overRun;
    PlacedTree* m_holders;
    QWidget* m_stepPane;
    QLabel* m_stepCaption;
    ChartWidget* m_throughStep;
    PlacedTree* m_tensors;
    EmptyState* m_state;
};

} // namespace tfscope::views
