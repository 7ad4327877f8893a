#pragma once

#include "analysis/diagnosis.h"
#include "common/theme.h"

#include <QAbstractTableModel>

namespace tfscope::views {

/// Each severity has its own shape as well as its own colour.
QString iconNameOf(analysis::Severity severity);
Colour colourOf(analysis::Severity severity);

class FindingsModel : public QAbstractTableModel {
public:
    enum Column { Kind, Severity, Where, Cost, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void setDiagnosis(std::shared_ptr<const analysis::Diagnosis> diagnosis);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const analysis::Diagnosis> m_diagnosis;
};

} // namespace tfscope::views
