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

int CacheModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_state.entries.size());
}

int CacheModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : firstTrailing() + TrailingCount;
}

QString CacheModel::text(const analysis::CacheEntry& entry, int column) const {
    const session::Trace& trace = m_diagnosis->run->trace(entry.trace);
    switch (column - firstTrailing()) {
    case Remark: return qs(entry.remark);
    case Hits: return countText(entry.hits);
    case Tracing: return trace.finished ? durationText(trace.endNs - trace.startNs) : QString();
    case Nodes: return countText(trace.nodes);
    case Retained: return bytesText(trace.retainedBytes);
    default: break;
    }
    if (column == 0)
        return QString("#%1").arg(m_diagnosis->trace(entry.trace).number);
    const analysis::CacheCell& cell = entry.cells[column - 1];
    return (cell.differs ? "≠ " : "") + qs(cell.text);
}

QVariant CacheModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const analysis::CacheEntry& entry = m_state.entries[index.row()];
    const int column = index.column();
    const bool isArgument = column > 0 && column < firstTrailing();
    const bool differs = isArgument && entry.cells[column - 1].differs;
    switch (role) {
    case Qt::DisplayRole: return text(entry, column);
    case Qt::ToolTipRole:
        return plainTooltip(column == 0 ? qs(m_diagnosis->explanation(entry.trace)).remove('`') : text(entry, column));
    case Qt::DecorationRole: return column == 0 ? iconOfEntry(entry) : QVariant();
    case Qt::TextAlignmentRole: return int(Qt::AlignVCenter | (isFigure(column) ? Qt::AlignRight : Qt::AlignLeft));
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
    return QStringList{tr("Hits"), tr("Tracing"), tr("Nodes"), tr("Retained"), tr("Why")}.value(section -
                                                                                                firstTrailing());
}

} // namespace tfscope::views
