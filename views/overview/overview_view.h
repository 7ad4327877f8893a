#pragma once

#include "study/study_source.h"

class QScrollArea;

namespace tfscope::views {

class EmptyState;

/// Where a run lands: the overview, each part of which leads to its page.
class OverviewView : public StudyView {
public:
    explicit OverviewView(Workbench& bench);

private:
    void refresh() override;
    void explainAbsence();
    void follow(const report::Lead& lead);

    QScrollArea* m_scroll;
    EmptyState* m_state;
    std::shared_ptr<const StudySource::Result> m_shown;
};

void installOverview(Workbench& bench);

} // namespace tfscope::views
