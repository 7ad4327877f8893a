#pragma once

#include "common/workbench.h"
#include "ops/op_table.h"

#include <QWidget>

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
    enum Scope { WholeRun, OfFunction, OfCall, OfRange };

    OpQuery query() const;
    QString scopeText() const;
    void refresh();
    void tabulate(bool quantiles);
    void showTable(OpTable table, const Snapshot& snapshot, OpGrouping grouping);
    void arrangeColumns(OpGrouping grouping);
    void showHeat(const OpTable& lines);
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
    QLabel* m_caption;
    std::shared_ptr<OpSites> m_sites;
    OpGrouping m_shownGrouping = OpGrouping::Node;
    bool m_needsQuantiles = false;
    bool m_updating = false;
    Job m_tabulating;
    Job m_heating;
};

void installOps(Workbench& bench);

} // namespace tfscope::views
