#pragma once

#include "analysis/profile/op_table.h"
#include "common/workbench.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QSortFilterProxyModel;
class QTreeView;

namespace tfscope::views {

class EmptyState;
class OpModel;

/// The table of timed ops. It also puts their time in the source margin, for the same scope.
class OpsView : public QWidget {
public:
    explicit OpsView(Workbench& bench);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum ScopeChoice { WholeRun, OfFunction, OfCall, OfRange };

    void styleTable();
    QWidget* makeBar();
    void connectSignals();

    analysis::OpScope scope() const;
    QString scopeText() const;
    void refresh();
    void tabulate(bool quantiles);
    void showTable(analysis::OpTable table, const Snapshot& snapshot, analysis::OpGrouping grouping);
    void arrangeColumns(analysis::OpGrouping grouping);
    void showHeat(const analysis::OpTable& lines);
    void followSelection(const Selected& now, const Selected& before);
    void showSelection();
    void choose(const QModelIndex& index);

    Workbench& m_bench;
    OpModel* m_model;
    QSortFilterProxyModel* m_sorted;
    QTreeView* m_table;
    EmptyState* m_state;
    QComboBox* m_grouping;
    QComboBox* m_scope;
    QCheckBox* m_warmUp;
    QLabel* m_caption;
    QString m_sample;
    analysis::OpGrouping m_shownGrouping = analysis::OpGrouping::Node;
    bool m_needsQuantiles = false;
    bool m_updating = false;
    Job m_tabulating;
};

void installOps(Workbench& bench);

} // namespace tfscope::views
