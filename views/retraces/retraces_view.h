#pragma once

#include "common/job.h"
#include "common/workbench.h"

#include <QWidget>

class QLabel;
class QTreeView;

namespace tfscope::views {

class EmptyState;
class TracePicker;
class GrowthPlot;
class PaddingPanel;
class RetraceModel;
class WhatIfPanel;

/// Why the selected function was traced or compiled again, whether that levels off, and what would stop it.
class RetracesView : public QWidget {
    Q_OBJECT

public:
    explicit RetracesView(Workbench& bench);

private:
    struct Result;

    void refresh();
    void explainAbsence();
    void show(Result result);
    void showSelection();

    Workbench& m_bench;
    RetraceModel* m_model;
    QTreeView* m_tree;
    GrowthPlot* m_plot;
    WhatIfPanel* m_whatIf;
    PaddingPanel* m_padding;
    TracePicker* m_picker;
    EmptyState* m_state;
    QLabel* m_caption;
    bool m_updating = false;
    Job m_job;
};

void installRetraces(Workbench& bench);

} // namespace tfscope::views
