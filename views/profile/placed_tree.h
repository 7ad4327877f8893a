#pragma once

#include "common/selection.h"
#include "report/step_tables.h"

#include <QTreeWidget>

namespace tfscope::views {

/// Shows a report's table as a tree. Choosing a row selects its line.
class PlacedTree : public QTreeWidget {
public:
    PlacedTree(Selection& selection, const QString& accessibleName);

    void setTable(const report::PlacedTable& table);
    /// By its index in the table.
    void chooseRow(int row);

    /// In place of selecting the row's line.
    void onChoice(std::function<void(int row, const Place& place)> choose) { m_choose = std::move(choose); }

private:
    std::function<void(int, const Place&)> m_choose;
    std::vector<std::pair<QTreeWidgetItem*, Place>> m_rows;
};

} // namespace tfscope::views
