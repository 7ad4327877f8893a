#include "ops/op_model.h"

#include "common/text.h"

namespace tfscope::views {

void OpModel::setTable(OpTable table, std::shared_ptr<const session::Run> run) {
    beginResetModel();
    m_table = std::move(table);
    m_run = std::move(run);
    endResetModel();
}

std::optional<double> OpModel::figure(const OpRow& row, int column) {
    switch (column) {
    case Count: return double(row.time.count);
    case Total: return double(row.time.totalNs);
    case PerStep: return row.perStepNs;
    case Share: return row.share;
    case Median: return row.medianNs;
    case P95: return row.p95Ns;
    case Bytes: return row.time.bytes > 0 ? std::optional(double(row.time.bytes)) : std::nullopt;
    default: return std::nullopt;
    }
}

QString OpModel::text(const OpRow& row, int column) const {
    switch (column) {
    case Node:
        return row.trace ? qs(m_run->functionOf(m_run->trace(row.trace)).title()) + " › " + qs(row.node) : tr("eager");
    case Type: return qs(row.type);
    case Line:
        return row.line > 0       ? qs(m_run->place(row.file, row.line))
               : row.type.empty() ? tr("no line of yours")
                                  : QString();
    case Device: return row.gpu ? "GPU" : "CPU";
    default: break;
    }
    const std::optional<double> value = figure(row, column);
    if (!value)
        return "–";
    switch (column) {
    case Count: return countText(row.time.count);
    case Share: return percentText(*value);
    case Bytes: return bytesText(row.time.bytes);
    default: return durationText(*value);
    }
}

QVariant OpModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const OpRow& row = m_table.rows[index.row()];
    const int column = index.column();
    if (role == sortRole && column >= Count)
        return figure(row, column).value_or(-1);
    if (role == sortRole && column == Line)
        return qs(row.file) + QString::number(row.line).rightJustified(9, '0');
    if (role == Qt::DisplayRole || role == sortRole)
        return text(row, column);
    if (role == Qt::ToolTipRole && column < Device)
        return plainTooltip(text(row, column));
    if (role == Qt::TextAlignmentRole)
        return headerData(column, Qt::Horizontal, role);
    return {};
}

QVariant OpModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return int((section >= Count ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    if (role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Node"),     tr("Op"),    tr("Line"),   tr("Device"), tr("Count"), tr("Total"),
                       tr("Per step"), tr("Share"), tr("Median"), tr("p95"),    tr("Output")}
        .value(section);
}

} // namespace tfscope::views
