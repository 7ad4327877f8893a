#pragma once

#include "analysis/retrace_groups.h"

#include <QAbstractItemModel>

namespace tfscope::views {

/// Groups of like retraces, and under each its traces with the old and the new value.
class RetraceModel : public QAbstractItemModel {
public:
    enum Column { Name, Before, After, Cost, ColumnCount };

    using QAbstractItemModel::QAbstractItemModel;

    void setGroups(std::shared_ptr<const analysis::Diagnosis> diagnosis, std::vector<analysis::RetraceGroup> groups);
    /// For a group, its first.
    session::Id traceAt(const QModelIndex& index) const;
    QModelIndex indexOf(session::Id trace) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString groupText(const analysis::RetraceGroup& group) const;
    QString traceText(session::Id trace, int column) const;

    std::shared_ptr<const analysis::Diagnosis> m_diagnosis;
    std::vector<analysis::RetraceGroup> m_groups;
};

} // namespace tfscope::views
