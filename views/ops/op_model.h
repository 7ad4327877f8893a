#pragma once

#include "analysis/profile/op_table.h"

#include <QAbstractTableModel>

namespace tfscope::views {

using analysis::OpRow;
using analysis::OpTable;

class OpModel : public QAbstractTableModel {
public:
    enum Column { Node, Type, Line, Device, Count, Total, PerStep, Share, Median, P95, Bytes, ColumnCount };
    /// A number for the columns of figures, and else the text.
    static constexpr int sortRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    void setTable(OpTable table, std::shared_ptr<const session::Run> run);
    const OpTable& table() const { return m_table; }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : int(m_table.rows.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    static std::optional<double> figure(const OpRow& row, int column);
    QString text(const OpRow& row, int column) const;

    OpTable m_table;
    std::shared_ptr<const session::Run> m_run;
};

} // namespace tfscope::views
