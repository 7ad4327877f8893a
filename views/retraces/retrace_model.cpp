#include "retraces/retrace_model.h"

#include "common/text.h"
#include "common/theme.h"

#include <QFont>
#include <QIcon>

namespace tfscope::views {

// An index's internal id is 0 for a group, and for a member the row of its group plus 1.

void RetraceModel::setGroups(std::shared_ptr<const analysis::Diagnosis> diagnosis,
                             std::vector<analysis::RetraceGroup> groups,
                             std::vector<analysis::RecompileGroup> recompiled) {
    beginResetModel();
    m_diagnosis = std::move(diagnosis);
    m_groups = std::move(groups);
    m_recompiled = std::move(recompiled);
    endResetModel();
}

const std::vector<session::Id>& RetraceModel::membersOf(size_t group) const {
    return group < m_groups.size() ? m_groups[group].traces : m_recompiled[group - m_groups.size()].compilations;
}

session::Id RetraceModel::memberAt(const QModelIndex& index) const {
    return index.internalId() ? membersOf(index.internalId() - 1)[index.row()] : membersOf(index.row()).front();
}

session::Id RetraceModel::traceAt(const QModelIndex& index) const {
    const session::Id compilation = compilationAt(index);
    return compilation ? m_diagnosis->run->compilation(compilation).trace : memberAt(index);
}

session::Id RetraceModel::compilationAt(const QModelIndex& index) const {
    const size_t group = index.internalId() ? index.internalId() - 1 : index.row();
    return group < m_groups.size() ? 0 : memberAt(index);
}

QModelIndex RetraceModel::indexOf(session::Id trace, session::Id compilation) const {
    const session::Id wanted = compilation ? compilation : trace;
    const size_t end = m_groups.size() + (compilation ? m_recompiled.size() : 0);
    for (size_t row = compilation ? m_groups.size() : 0; row < end; ++row) {
        const std::vector<session::Id>& members = membersOf(row);
        if (const auto found = std::ranges::lower_bound(members, wanted); found != members.end() && *found == wanted)
            return createIndex(static_cast<int>(found - members.begin()), 0, row + 1);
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
        return static_cast<int>(m_groups.size() + m_recompiled.size());
    return parent.internalId() || parent.column() ? 0 : static_cast<int>(membersOf(parent.row()).size());
}

QString RetraceModel::groupText(size_t row) const {
    const auto text = [&](const auto& group, const char* noun, int64_t ns) {
        return QString("%1 · %2 · %3")
            .arg(qs(group.summary(*m_diagnosis->run)).remove('`'), countText(std::ssize(membersOf(row)), noun),
                 durationText(ns));
    };
    if (row < m_groups.size())
        return text(m_groups[row], "retrace", m_groups[row].traceNs);
    const analysis::RecompileGroup& group = m_recompiled[row - m_groups.size()];
    return text(group, "recompilation", group.compileNs);
}

QString RetraceModel::compilationText(session::Id id, int column) const {
    const session::Compilation& compilation = m_diagnosis->run->compilation(id);
    const analysis::CompilationDiagnosis& row = m_diagnosis->compilation(id);
    const std::vector<analysis::CompileChange>& changes = row.changes;
    switch (column) {
    case Name:
        return tr("#%1 XLA %2  ").arg(m_diagnosis->trace(compilation.trace).number).arg(row.number) +
               (changes.empty() ? qs(titleOf(row.cause)) : qs(changes.front().argument)) +
               (changes.size() > 1 ? tr(" and %1 more").arg(changes.size() - 1) : QString());
    case Before: return changes.empty() ? QString() : qs(changes.front().from);
    case After: return changes.empty() ? QString() : qs(changes.front().to);
    case Compiling: return durationText(compilation.durationNs());
    default: return {};
    }
}

QString RetraceModel::traceText(session::Id trace, int column) const {
    const analysis::TraceDiagnosis& row = m_diagnosis->trace(trace);
    const std::vector<analysis::Change>& changes = row.changes.empty() ? row.contextChanges : row.changes;
    if (column == Cost)
        return durationText(row.durationNs);
    if (column == Compiling)
        return row.compilations.empty() ? QString() : durationText(row.compileNs);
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
        return int(Qt::AlignVCenter | (index.column() >= Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (const session::Id compilation = index.internalId() ? compilationAt(index) : 0) {
        if (role == Qt::ToolTipRole)
            return plainTooltip(qs(headlineOf(m_diagnosis->compilation(compilation))));
        return role == Qt::DisplayRole ? compilationText(compilation, index.column()) : QVariant();
    }
    if (index.internalId()) {
        if (role == Qt::ToolTipRole)
            return plainTooltip(qs(m_diagnosis->explanation(traceAt(index))).remove('`'));
        return role == Qt::DisplayRole ? traceText(traceAt(index), index.column()) : QVariant();
    }
    if (index.column() != Name)
        return {};
    switch (role) {
    case Qt::DisplayRole: return groupText(index.row());
    case Qt::ToolTipRole: return plainTooltip(groupText(index.row()));
    case Qt::DecorationRole: return theme::icon("retrace", compilationAt(index) ? Colour::Compiling : Colour::Tracing);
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
        return int(Qt::AlignVCenter | (section >= Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("What changed"), tr("Before"), tr("After"), tr("Tracing"), tr("Compiling")}.value(section);
}

} // namespace tfscope::views
