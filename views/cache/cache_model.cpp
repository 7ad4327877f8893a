#include "cache/cache_model.h"

#include "common/text.h"
#include "common/theme.h"

#include <QIcon>

namespace tfscope::views {
namespace {

using analysis::EntryState;

QIcon iconOfEntry(const analysis::CacheEntry& entry) {
    if (entry.served)
        return theme::icon("check", Colour::Success);
    switch (entry.state) {
    case EntryState::Failed: return theme::icon("error", Colour::Error);
    case EntryState::Unmatchable: return theme::icon("warning", Colour::Warning);
    case EntryState::Released:
    case EntryState::Replaced: return theme::icon("minus", Colour::Muted);
    default: return theme::icon("trace", Colour::Tracing);
    }
}

/// A cell that differs from the nearest trace is bold as well as tinted.
QVariant fontOfCell(bool differs) {
    QFont font;
    font.setBold(true);
    return differs ? font : QVariant();
}

} // namespace

void CacheModel::setState(std::shared_ptr<const analysis::Diagnosis> diagnosis, analysis::CacheState state) {
    beginResetModel();
    m_diagnosis = std::move(diagnosis);
    m_state = std::move(state);
    endResetModel();
}

int CacheModel::rowOf(session::Id trace) const {
    const auto found = std::ranges::find(m_state.entries, trace, &analysis::CacheEntry::trace);
    return found == m_state.entries.end() ? -1 : static_cast<int>(found - m_state.entries.begin());
}

// An index's internal id is 0 for a trace, and for a compilation the row of its trace plus 1.

QModelIndex CacheModel::indexOf(session::Id trace, session::Id compilation) const {
    const QModelIndex outer = index(rowOf(trace), 0);
    if (!outer.isValid())
        return {};
    const auto& entries = m_state.entries[outer.row()].compilations;
    const auto found = std::ranges::find(entries, compilation, &analysis::CompiledEntry::compilation);
    return found == entries.end() ? outer : index(static_cast<int>(found - entries.begin()), 0, outer);
}

const analysis::CompiledEntry* CacheModel::compiledAt(const QModelIndex& index) const {
    return index.internalId() ? &m_state.entries[index.internalId() - 1].compilations[index.row()] : nullptr;
}

QModelIndex CacheModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, parent.isValid() ? parent.row() + 1 : 0)
                                         : QModelIndex();
}

QModelIndex CacheModel::parent(const QModelIndex& child) const {
    return child.internalId() ? createIndex(static_cast<int>(child.internalId()) - 1, 0, quintptr(0)) : QModelIndex();
}

int CacheModel::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid())
        return static_cast<int>(m_state.entries.size());
    return parent.internalId() || parent.column() ? 0
                                                  : static_cast<int>(m_state.entries[parent.row()].compilations.size());
}

int CacheModel::columnCount(const QModelIndex&) const {
    return firstTrailing() + TrailingCount;
}

QString CacheModel::text(const analysis::CacheEntry& entry, int column) const {
    const session::Trace& trace = m_diagnosis->run->trace(entry.trace);
    switch (column - firstTrailing()) {
    case Remark: return qs(entry.remark);
    case Hits: return countText(entry.hits);
    case Tracing: return trace.finished ? durationText(trace.durationNs()) : QString();
    case Nodes: return countText(trace.nodes);
    case Retained: return bytesText(trace.retainedBytes);
    default: break;
    }
    if (column == 0)
        return QString("#%1").arg(m_diagnosis->trace(entry.trace).number);
    return qs(entry.cells[column - 1].text);
}

QString CacheModel::text(const analysis::CompiledEntry& entry, int column) const {
    if (column == 0)
        return tr("XLA %1").arg(m_diagnosis->compilation(entry.compilation).number);
    switch (column - firstTrailing()) {
    case Remark: return qs(entry.remark);
    case Hits: return entry.hits ? countText(*entry.hits) : QString();
    case Tracing: return durationText(m_diagnosis->run->compilation(entry.compilation).durationNs());
    default: return column < firstTrailing() ? qs(entry.cells[column - 1].text) : QString();
    }
}

QVariant CacheModel::compiledData(const analysis::CompiledEntry& entry, int column, int role) const {
    const bool differs = column > 0 && column < firstTrailing() && entry.cells[column - 1].differs;
    switch (role) {
    case Qt::DisplayRole: return text(entry, column);
    case Qt::ToolTipRole:
        return plainTooltip(column == 0 ? qs(headlineOf(m_diagnosis->compilation(entry.compilation)))
                                        : text(entry, column));
    case Qt::FontRole: return fontOfCell(differs);
    case Qt::BackgroundRole:
        return differs        ? theme::tint(Colour::Compiling, 0.25)
               : entry.served ? theme::tint(Colour::Success)
                              : QVariant();
    default: return {};
    }
}

QVariant CacheModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const int column = index.column();
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (isFigure(column) ? Qt::AlignRight : Qt::AlignLeft));
    if (const analysis::CompiledEntry* compiled = compiledAt(index))
        return compiledData(*compiled, column, role);
    const analysis::CacheEntry& entry = m_state.entries[index.row()];
    const bool isArgument = column > 0 && column < firstTrailing();
    const bool differs = isArgument && entry.cells[column - 1].differs;
    switch (role) {
    case Qt::DisplayRole: return text(entry, column);
    case Qt::ToolTipRole:
        return plainTooltip(column == 0 ? qs(m_diagnosis->explanation(entry.trace)).remove('`') : text(entry, column));
    case Qt::DecorationRole: return column == 0 ? iconOfEntry(entry) : QVariant();
    case Qt::FontRole: return fontOfCell(differs);
    case Qt::BackgroundRole:
        return differs ? theme::tint(Colour::Tracing, 0.2) : entry.served ? theme::tint(Colour::Success) : QVariant();
    case Qt::ForegroundRole:
        return entry.state == EntryState::Live || entry.served ? QVariant() : theme::colour(Colour::Muted);
    default: return {};
    }
}

QVariant CacheModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (isFigure(section) ? Qt::AlignRight : Qt::AlignLeft));
    if (role == Qt::ToolTipRole && section - firstTrailing() == Retained)
        return tr("The graph and its constants");
    if (role != Qt::DisplayRole)
        return {};
    if (section == 0)
        return tr("Trace");
    if (section < firstTrailing())
        return qs(m_state.columns[section - 1]);
    const QString cost = m_state.compilations ? tr("Took") : tr("Tracing");
    return QStringList{tr("Hits"), cost, tr("Nodes"), tr("Retained"), "    " + tr("Why")}.value(section -
                                                                                                firstTrailing());
}

} // namespace tfscope::views
