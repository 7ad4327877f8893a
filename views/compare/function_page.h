#pragma once

#include "analysis/timing/comparison.h"

#include <QWidget>

class QBoxLayout;
class QGridLayout;

namespace tfscope::views {

/// The figures that one function's verdict rests on. It goes from two columns to one when it is narrow.
class FunctionPage : public QWidget {

public:
    FunctionPage(const std::shared_ptr<const analysis::Comparison>& comparison, size_t index);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    QGridLayout* m_tileGrid;
    QList<QWidget*> m_tiles;
    QList<QBoxLayout*> m_rows;
};

} // namespace tfscope::views
