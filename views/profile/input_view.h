#pragma once

#include "study/study_source.h"

class QLabel;

namespace tfscope::views {

class EmptyState;
class PlacedTree;

/// Each loop's wait for input, with the stages of its pipeline.
class InputView : public StudyView {
public:
    InputView(Workbench& bench, StudySource& source);

private:
    void refresh() override;

    QLabel* m_caption;
    PlacedTree* m_tree;
    EmptyState* m_state;
};

} // namespace tfscope::views
