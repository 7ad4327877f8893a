#pragma once

#include "analysis/retrace_groups.h"
#include "analysis/xla/recompile_groups.h"

#include <QAbstractItemModel>

namespace tfscope::views {

/// Groups of like retraces, then of like recompilations, and under each its members with the old and the new value.
class RetraceModel : public QAbstractItemModel {
public:
    enum Column { Name, Before, After, Cost, Compiling, ColumnCount };

    using QAbstractItemModel::QAbstractItemModel;

    void setGroups(std::shared_ptr<const analysis::Diagnosis> diagnosis, std::vector<analysis::RetraceGroup> groups,
                   std::vector<analysis::RecompileGroup> recompiled);
    /// For a group, its first.
    session::Id traceAt(const QModelIndex& index) const;
    /// Likewise. 0 among the retraces.
    session::Id compilationAt(const QModelIndex& index) const;
    /// Of the compilation if there is one, else of the trace.
    QModelIndex indexOf(session::Id trace, session::Id compilation) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    const std::vector<session::Id>& membersOf(size_t group) const;
    session::Id memberAt(const QModelIndex& index) const;
    QString groupText(size_t group) const;
    QString compilationText(session::Id compilation, int column) const;
    QString traceText(session::Id trace, int column) const;

    std::shared_ptr<const analysis::Diagnosis> m_diagnosis;
    std::vector<analysis::RetraceGroup> m_groups;
    std::vector<analysis::RecompileGroup> m_recompiled;
};

} // namespace tfscope::views
