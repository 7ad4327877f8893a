#pragma once

#include "study/study_source.h"

class QComboBox;
class QHBoxLayout;
class QLabel;

namespace tfscope::views {

class ChartWidget;
class EmptyState;

/// One function's calls over the run, and what a step and the first call are made of.
class StepsView : public StudyView {
public:
    StepsView(Workbench& bench, StudySource& source);

private:
    void refresh() override;
    void showFunction();
    void chooseStretch(int stretch);
    const analysis::FunctionSteps& shown() const;

    QComboBox* m_functions;
    QLabel* m_caption;
    QHBoxLayout* m_figures;
    ChartWidget* m_plot;
    ChartWidget* m_split;
    ChartWidget* m_firstSplit;
    EmptyState* m_state;
    Id m_chosen = 0;
    Job m_finding;
};

} // namespace tfscope::views
