#pragma once

#include "common/workbench.h"

#include <QWidget>

class QLabel;
class QTreeView;

namespace tfscope::views {

class EmptyState;
class FunctionModel;

class FunctionsView : public QWidget {
public:
    explicit FunctionsView(Workbench& bench);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void choose(const QModelIndex& index);
    void showSelection();

    Workbench& m_bench;
    FunctionModel* m_model;
    QTreeView* m_tree;
    QLabel* m_caption;
    EmptyState* m_state;
    bool m_updating = false;
};

void installFunctions(Workbench& bench);

} // namespace tfscope::views
