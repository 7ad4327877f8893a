#pragma once

#include "analysis/cache_state.h"

#include <QAbstractItemModel>

namespace tfscope::views {

/// A row for each concrete function: its number, a column for each argument, its figures, and a remark. Under
/// it is a like row for each of its compilations.
class CacheModel : public QAbstractItemModel {
public:
    /// The columns after the arguments.
    enum Trailing { Hits, Tracing, Nodes, Retained, Remark, TrailingCount };

    using QAbstractItemModel::QAbstractItemModel;

    void setState(std::shared_ptr<const analysis::Diagnosis> diagnosis, analysis::CacheState state);
    const analysis::CacheState& state() const { return m_state; }
    int firstTrailing() const { return 1 + static_cast<int>(m_state.columns.size()); }
    /// -1 if the trace is not in the cache.
    int rowOf(session::Id trace) const;

    /// Of the compilation if the cache has it, else of the trace.
    QModelIndex indexOf(session::Id trace, session::Id compilation) const;
    /// Null for a trace's row.
    const analysis::CompiledEntry* compiledAt(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    bool isFigure(int column) const { return column >= firstTrailing() && column < firstTrailing() + Remark; }
    QString text(const analysis::CacheEntry& entry, int column) const;
    QString text(const analysis::CompiledEntry& entry, int column) const;
    QVariant compiledData(const analysis::CompiledEntry& entry, int column, int role) const;

    std::shared_ptr<const analysis::Diagnosis> m_diagnosis;
    analysis::CacheState m_state;
};

} // namespace tfscope::views
