#pragma once

#include "report/charts/chart.h"

#include <QWidget>

#include <functional>

namespace tfscope::views {

/// Shows a chart, which is drawn anew for each width, with its tooltips.
class ChartWidget : public QWidget {
    Q_OBJECT

public:
    explicit ChartWidget(QWidget* parent = nullptr);

    void setDrawing(std::function<report::Chart(double width)> drawing);
    void redraw();
    const report::Chart& chart() const { return m_chart; }

signals:
    /// -1 for a click on no item.
    void itemClicked(int item);

protected:
    int itemAt(const QPointF& position) const;

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    const report::Shape* shapeAt(const QPointF& position) const;

    std::function<report::Chart(double)> m_drawing;
    report::Chart m_chart;
};

} // namespace tfscope::views
