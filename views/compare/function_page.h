#pragma once

#include "analysis/timing/comparison.h"

#include <QWidget>

class QBoxLayout;
class QGridLayout;

namespace tfscope::views {

class CallPairWidget;

/// One function's verdict with all that it rests on. It goes from two columns to one when it is narrow.
class FunctionPage : public QWidget {
    Q_OBJECT

public:
    FunctionPage(const std::shared_ptr<const analysis::Comparison>& comparison, size_t index);

    CallPairWidget* pairWidget() const { return m_pair; }

signals:
    void tensorFlowWanted();
    void lineChosen(const QString& file, int line);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    CallPairWidget* m_pair;
    QGridLayout* m_tileGrid;
    QList<QWidget*> m_tiles;
    QList<QBoxLayout*> m_rows;
};

} // namespace tfscope::views
