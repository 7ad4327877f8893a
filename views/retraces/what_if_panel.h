#pragma once

#include "analysis/fixes/fix.h"
#include "analysis/fixes/what_if.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace tfscope::views {

/// A line for each remedy: the traces that it would leave, its code or why it cannot work, and a button to try it.
class WhatIfPanel : public QWidget {
    Q_OBJECT

public:
    WhatIfPanel();

    /// `fixes` are those of the whole run.
    void setPredictions(const analysis::FunctionDiagnosis& function,
                        const std::vector<analysis::Prediction>& predictions, const std::vector<analysis::Fix>& fixes);

signals:
    void tryRequested(int fix);

private:
    struct Row {
        QLabel* traces;
        QLabel* detail;
        QPushButton* button;
        int fix = -1;
    };

    std::vector<Row> m_rows;
};

} // namespace tfscope::views
