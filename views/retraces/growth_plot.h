#pragma once

#include "analysis/cache_state.h"

#include <QWidget>

namespace tfscope::views {

/// Traces, compilations and retained memory against calls. A curve that turns flat is a cache that has levelled off.
class GrowthPlot : public QWidget {
    Q_OBJECT

public:
    GrowthPlot();

    void setPoints(std::vector<analysis::GrowthPoint> points);
    void setSelected(session::Id trace);
    /// "No new trace in the last 180 of 200 calls", or that it is still growing.
    QString verdict() const;

    QSize sizeHint() const override { return {320, 130}; }

signals:
    void traceChosen(tfscope::session::Id trace);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    bool event(QEvent* event) override;

private:
    QRectF area() const;
    QPointF position(int64_t calls, double share) const;
    const analysis::GrowthPoint* pointAt(double x) const;
    void drawCurve(QPainter& painter, int64_t analysis::GrowthPoint::*figure, int64_t most, const QPen& pen) const;
    void drawAxes(QPainter& painter) const;

    std::vector<analysis::GrowthPoint> m_points;
    int64_t m_mostBytes = 0;
    session::Id m_selected = 0;
};

} // namespace tfscope::views
