#pragma once

#include "analysis/timing/breakdown.h"
#include "common/job.h"

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace tfscope::views {

class ChartWidget;
class EmptyState;
class Workbench;

/// Where the run's time went: a bar for each activity, and its functions and lines. A click on a bar filters them.
class BreakdownView : public QWidget {
    Q_OBJECT

public:
    explicit BreakdownView(Workbench& bench);

private:
    void reload();
    void fillTable();

    Workbench& m_bench;
    ChartWidget* m_chart;
    QLabel* m_caption;
    QTreeWidget* m_table;
    EmptyState* m_state;
    analysis::Breakdown m_breakdown;
    std::optional<analysis::Activity> m_filter;
    Job m_job;
};

} // namespace tfscope::views
