#include "charts/chart_widget.h"

#include "charts/chart_painter.h"
#include "common/text.h"
#include "common/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace tfscope::views {

ChartWidget::ChartWidget(QWidget* parent) : QWidget(parent) {
    setMinimumWidth(240);
    setMouseTracking(true);
    connect(&Theme::instance(), &Theme::changed, this, [this] { update(); });
}

void ChartWidget::setDrawing(std::function<report::Chart(double)> drawing) {
    m_drawing = std::move(drawing);
    redraw();
}

void ChartWidget::redraw() {
    m_chart = m_drawing ? m_drawing(width()) : report::Chart();
    setAccessibleName(qs(m_chart.description));
    setFixedHeight(int(m_chart.height) + 1);
    update();
}

const report::Shape* ChartWidget::shapeAt(const QPointF& position) const {
    for (auto shape = m_chart.shapes.rbegin(); shape != m_chart.shapes.rend(); ++shape) {
        const bool ring = shape->kind == report::Shape::Kind::Ring;
        if (!ring && shape->kind != report::Shape::Kind::Box)
            continue;
        const double reach = ring ? shape->weight + 1 : 1;
        const QRectF area(QPointF(shape->points.front().x, shape->points.front().y),
                          QPointF(shape->points.back().x, shape->points.back().y));
        if (area.adjusted(-reach, -reach, reach, reach).contains(position))
            return &*shape;
    }
    return nullptr;
}

int ChartWidget::itemAt(const QPointF& position) const {
    const report::Shape* shape = shapeAt(position);
    return shape ? shape->item : -1;
}

bool ChartWidget::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const report::Shape* shape = shapeAt(help->pos());
    QToolTip::showText(help->globalPos(), shape && !shape->text.empty() ? plainTooltip(qs(shape->text)) : QString(),
                       this);
    return true;
}

void ChartWidget::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    paintChart(painter, m_chart, theme::dark());
}

void ChartWidget::resizeEvent(QResizeEvent*) {
    if (m_chart.width != width())
        redraw();
}

void ChartWidget::mouseMoveEvent(QMouseEvent* event) {
    setCursor(itemAt(event->position()) < 0 ? Qt::ArrowCursor : Qt::PointingHandCursor);
}

void ChartWidget::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton)
        emit itemClicked(itemAt(event->position()));
}

} // namespace tfscope::views
