#pragma once

#include "profile/study_source.h"

class QComboBox;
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
    ChartWidget* m_plot;
    ChartWidget* m_split;
    ChartWidget* m_firstSplit;
    EmptyState* m_state;
    Job m_finding;
};

} // namespace tfscope::views
