#include "retraces/retrace_model.h"

#include "common/text.h"
#include "common/theme.h"

#include <QFont>
#include <QIcon>

namespace tfscope::views {

// An index's internal id is 0 for a group, and for a trace the row of its group plus 1.

void RetraceModel::setGroups(std::shared_ptr<const analysis::Diagnosis> diagnosis,
                             std::vector<analysis::RetraceGroup> groups) {
    beginResetModel();
    m_diagnosis = std::move(diagnosis);
    m_groups = std::move(groups);
    endResetModel();
}

session::Id RetraceModel::traceAt(const QModelIndex& index) const {
    return index.internalId() ? m_groups[index.internalId() - 1].traces[index.row()]
                              : m_groups[index.row()].traces.front();
}

QModelIndex RetraceModel::indexOf(session::Id trace) const {
    for (size_t row = 0; row < m_groups.size(); ++row) {
        const std::vector<session::Id>& traces = m_groups[row].traces;
        if (const auto found = std::ranges::lower_bound(traces, trace); found != traces.end() && *found == trace)
            return createIndex(static_cast<int>(found - traces.begin()), 0, row + 1);
    }
    return {};
}

QModelIndex RetraceModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, parent.isValid() ? parent.row() + 1 : 0)
                                         : QModelIndex();
}

QModelIndex RetraceModel::parent(const QModelIndex& child) const {
    return child.internalId() ? createIndex(static_cast<int>(child.internalId()) - 1, 0, quintptr(0)) : QModelIndex();
}

int RetraceModel::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid())
        return static_cast<int>(m_groups.size());
    return parent.internalId() || parent.column() ? 0 : static_cast<int>(m_groups[parent.row()].traces.size());
}

QString RetraceModel::groupText(const analysis::RetraceGroup& group) const {
    return QString("%1 · %2 · %3")
        .arg(qs(group.summary(*m_diagnosis->run)).remove('`'), countText(std::ssize(group.traces), "retrace"),
             durationText(group.traceNs));
}

QString RetraceModel::traceText(session::Id trace, int column) const {
    const analysis::TraceDiagnosis& row = m_diagnosis->trace(trace);
    const std::vector<analysis::Change>& changes = row.changes.empty() ? row.contextChanges : row.changes;
    if (column == Cost)
        return durationText(row.durationNs);
    if (column != Name)
        return changes.empty() ? QString() : qs(column == Before ? changes.front().from : changes.front().to);
    const QString more = changes.size() > 1 ? tr(" and %1 more").arg(changes.size() - 1) : QString();
    return QString("#%1  ").arg(row.number) +
           qs(changes.empty() ? m_diagnosis->headline(trace) : changes.front().argument) + more;
}

QVariant RetraceModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (index.column() == Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (index.internalId()) {
        if (role == Qt::ToolTipRole)
            return plainTooltip(qs(m_diagnosis->explanation(traceAt(index))).remove('`'));
        return role == Qt::DisplayRole ? traceText(traceAt(index), index.column()) : QVariant();
    }
    if (index.column() != Name)
        return {};
    switch (role) {
    case Qt::DisplayRole: return groupText(m_groups[index.row()]);
    case Qt::ToolTipRole: return plainTooltip(groupText(m_groups[index.row()]));
    case Qt::DecorationRole: return theme::icon("retrace", Colour::Tracing);
    case Qt::FontRole: {
        QFont font;
        font.setWeight(QFont::DemiBold);
        return font;
    }
    default: return {};
    }
}

QVariant RetraceModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (section == Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("What changed"), tr("Before"), tr("After"), tr("Tracing")}.value(section);
}

} // namespace tfscope::views
