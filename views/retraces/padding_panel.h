#pragma once

#include "analysis/xla/padding.h"

#include <QWidget>

class QLabel;

namespace tfscope::views {

/// A line for each way to pad: the compilations that it would leave, and its waste. Hidden if no shape varied.
class PaddingPanel : public QWidget {
    Q_OBJECT

public:
    PaddingPanel();

    void setStudy(const analysis::PaddingStudy& study);

private:
    struct Row {
        QLabel* target;
        QLabel* compilations;
        QLabel* waste;
    };

    QLabel* m_heading;
    std::vector<Row> m_rows;
};

} // namespace tfscope::views
