#pragma once

#include "common/workbench.h"

#include <QWidget>

class QTreeView;

namespace tfscope::views {

class EmptyState;
class FunctionModel;

class FunctionsView : public QWidget {
public:
    explicit FunctionsView(Workbench& bench);

private:
    void refresh();
    void choose(const QModelIndex& index);
    void showSelection();

    Workbench& m_bench;
    FunctionModel* m_model;
    QTreeView* m_tree;
    EmptyState* m_state;
    bool m_updating = false;
};

void installFunctions(Workbench& bench);

} // namespace tfscope::views
