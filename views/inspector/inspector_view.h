#pragma once

#include "common/workbench.h"

#include <QWidget>

class QScrollArea;
class QVBoxLayout;

namespace tfscope::views {

class EmptyState;

/// Stacks the workbench's inspector pages that have something to say about the selection.
class InspectorView : public QWidget {
public:
    explicit InspectorView(Workbench& bench);

private:
    void refresh();

    Workbench& m_bench;
    QScrollArea* m_scroll;
    QVBoxLayout* m_pages;
    EmptyState* m_state;
};

void installInspector(Workbench& bench);

} // namespace tfscope::views
