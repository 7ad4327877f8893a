#include "findings/findings_model.h"

#include "common/text.h"

#include <QIcon>

namespace tfscope::views {

QString iconNameOf(analysis::Severity severity) {
    return severity == analysis::Severity::Note ? "info" : severity == analysis::Severity::Slow ? "warning" : "error";
}

Colour colourOf(analysis::Severity severity) {
    return severity == analysis::Severity::Note   ? Colour::Muted
           : severity == analysis::Severity::Slow ? Colour::Warning
                                                  : Colour::Error;
}

void FindingsModel::setDiagnosis(std::shared_ptr<const analysis::Diagnosis> diagnosis) {
    beginResetModel();
    m_diagnosis = std::move(diagnosis);
    endResetModel();
}

int FindingsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_diagnosis ? 0 : static_cast<int>(m_diagnosis->findings.size());
}

QVariant FindingsModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const analysis::Finding& finding = m_diagnosis->findings[index.row()];
    if (role == Qt::DecorationRole && index.column() == Kind)
        return theme::icon(iconNameOf(finding.severity), colourOf(finding.severity));
    if (role == Qt::ToolTipRole)
        return plainTooltip(qs(finding.message).remove('`'));
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (index.column() == Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (role != Qt::DisplayRole)
        return {};
    switch (index.column()) {
    case Kind: return qs(finding.kind->title);
    case Severity: return qs(titleOf(finding.severity));
    case Where: return qs(m_diagnosis->run->place(finding.file, finding.line));
    default: return finding.costNs ? durationText(*finding.costNs) : QString();
    }
}

QVariant FindingsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (section == Cost ? Qt::AlignRight : Qt::AlignLeft));
    if (role == Qt::ToolTipRole && section == Cost && m_diagnosis)
        return plainTooltip(tr("Measured on %1").arg(qs(m_diagnosis->run->label())));
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Finding"), tr("Severity"), tr("Where"), tr("Cost")}.value(section);
}

} // namespace tfscope::views
